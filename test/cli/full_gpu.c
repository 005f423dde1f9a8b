// A stand-in libcuda.so.1 whose card starts, but has no memory left.
#include "gpu/driver.h"

#include <string.h>

static int answer(const char *call, void *first, void *second) {
    if (strcmp(call, "version") == 0) *(int *)first = 99000;
    if (strcmp(call, "device_attribute") == 0) *(int *)first = 64 << 10;
    if (strcmp(call, "error_string") == 0) *(const char **)second = "out of memory";
    return strcmp(call, "allocate") == 0 ? CUDA_OUT_OF_MEMORY : 0;
}

#define DEFINE(name, symbol, parameters)                                                                     \
    int symbol(void *first, void *second) {                                                                  \
        return answer(#name, first, second);                                                                 \
    }
GC_DRIVER_CALLS(DEFINE)
