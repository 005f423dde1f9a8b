#include "backends/gpu/driver.h"

#include "base/bits.h"

#include <dlfcn.h>
#include <string.h>

bool gc_driver_load(gc_driver *driver, gc_error *error) {
    static const struct {
        const char *symbol;
        size_t offset;
    } entries[] = {
#define ENTRY(name, suffix, parameters) {#name #suffix, offsetof(gc_driver, name)},
        GC_DRIVER_CALLS(ENTRY)
#undef ENTRY
    };
    // It is never closed: the driver's own threads outlive any context.
    void *library = dlopen("libcuda.so.1", RTLD_LAZY);
    if (!library)
        return gc_fail_because(error, GC_UNAVAILABLE, GC_NEEDS_CPU,
                               "no usable GPU: %s; install NVIDIA's driver", dlerror());
    for (size_t k = 0; k < GC_LENGTH(entries); k++) {
        void *entry = dlsym(library, entries[k].symbol);
        if (!entry)
            return gc_fail_because(error, GC_UNAVAILABLE, GC_NEEDS_CPU,
                                   "no usable GPU: the driver is too old to have %s; update it",
                                   entries[k].symbol);
        memcpy((char *)driver + entries[k].offset, &entry, sizeof entry);
    }
    return true;
}

bool gc_driver_check(const gc_driver *driver, const char *call, int result, gc_error *error) {
    static const struct {
        int result;
        gc_code code;
        const char *remedy;
    } known[] = {
        {GC_CUDA_ERROR_OUT_OF_MEMORY, GC_NO_MEMORY, "free some of its memory, take less at a time"},
        {GC_CUDA_ERROR_NO_DEVICE, GC_UNAVAILABLE, "check CUDA_VISIBLE_DEVICES"},
        {GC_CUDA_ERROR_INVALID_DEVICE, GC_UNAVAILABLE, "check CUDA_VISIBLE_DEVICES"},
        {GC_CUDA_ERROR_NO_BINARY_FOR_GPU, GC_UNAVAILABLE, "use a GPU of compute capability 7.5 or later"},
        {GC_CUDA_ERROR_UNSUPPORTED_PTX_VERSION, GC_UNAVAILABLE, "update NVIDIA's driver"},
        {GC_CUDA_ERROR_SYSTEM_DRIVER_MISMATCH, GC_UNAVAILABLE,
         "restart the machine to finish updating the driver"},
        {0, GC_KERNEL_FAILED, "check nvidia-smi"}, // any other
    };
    if (result == 0) return true;
    size_t k = 0;
    while (known[k].result != result && known[k].result != 0)
        k++;
    const char *text = NULL;
    if (driver->cuGetErrorString(result, &text) != 0) text = "unknown error";
    return gc_fail_because(error, known[k].code, GC_NEEDS_CPU, "the GPU failed at %s: %s (CUDA error %d); %s",
                           call, text, result, known[k].remedy);
}
