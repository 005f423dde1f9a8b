#include "gpu/driver.h"

#include "base/bits.h"

#include <dlfcn.h>
#include <string.h>

bool gc_driver_load(gc_driver *driver, gc_error *error) {
    static const struct {
        const char *symbol;
        size_t offset;
    } entries[] = {
#define ENTRY(name, symbol, parameters) {#symbol, offsetof(gc_driver, name)},
        GC_DRIVER_CALLS(ENTRY)
#undef ENTRY
    };
    // It is never closed: the driver's own threads outlive any context.
    void *library = dlopen("libcuda.so.1", RTLD_LAZY);
    if (!library)
        return gc_fail(error, "no usable GPU: %s; install NVIDIA's driver, or use --backend cpu", dlerror());
    for (size_t k = 0; k < GC_LENGTH(entries); k++) {
        void *entry = dlsym(library, entries[k].symbol);
        if (!entry)
            return gc_fail(error,
                           "no usable GPU: the driver is too old to have %s; update it, or use --backend cpu",
                           entries[k].symbol);
        memcpy((char *)driver + entries[k].offset, &entry, sizeof entry);
    }
    return true;
}

static const char *remedy(int result) {
    switch (result) {
    case CUDA_OUT_OF_MEMORY: return "lower --threads or --chunk-size, free some of its memory, or";
    case CUDA_NO_DEVICE: return "check CUDA_VISIBLE_DEVICES, or";
    case CUDA_NO_BINARY_FOR_GPU: return "the kernels need compute capability 7.5 or more, so";
    case CUDA_UNSUPPORTED_PTX: return "update the driver, or";
    case CUDA_COOPERATIVE_LAUNCH_TOO_LARGE: return "use --kernel blelloch on a share of a card, or";
    case CUDA_DRIVER_MISMATCH: return "restart the machine after updating the driver, or";
    default: return "check nvidia-smi, or";
    }
}

bool gc_driver_check(const gc_driver *driver, const char *call, int result, gc_error *error) {
    if (result == 0) return true;
    const char *text = NULL;
    if (driver->error_string(result, &text) != 0) text = "unknown error";
    return gc_fail(error, "the GPU failed at '%s': %s (CUDA error %d); %s use --backend cpu", call, text,
                   result, remedy(result));
}
