// A stand-in libcuda.so.1 whose card starts, but has no memory left.
#include "backends/gpu/driver.h"

#include <string.h>

static int answer(const char *call, void *first, void *second) {
    if (strcmp(call, "cuDriverGetVersion") == 0) *(int *)first = 99000;
    if (strcmp(call, "cuDeviceGetAttribute") == 0) *(int *)first = 64 << 10;
    if (strcmp(call, "cuGetErrorString") == 0) *(const char **)second = "out of memory";
    return strcmp(call, "cuMemAlloc") == 0 ? GC_CUDA_ERROR_OUT_OF_MEMORY : 0;
}

#define DEFINE(name, suffix, parameters)                                                                     \
    int name##suffix(void *first, void *second) {                                                            \
        return answer(#name, first, second);                                                                 \
    }
GC_DRIVER_CALLS(DEFINE)
