// The public functions for device memory.
#include "engine/public/arguments.h"
#include "gpu/shared.h"

gcompact_status gcompact_gpu_allocate(size_t gpu, size_t size, void **memory, gcompact_error *told) {
    gc_error error = {0};
    gc_visit visit;
    if (GC_REQUIRE_POINTER(memory, &error) && gc_visit_begin(&visit, gpu, &error)) {
        uint8_t *data;
        if (GC_CALL(&visit.gpu->driver, &error, cuMemAlloc, &data, size ? size : 1)) *memory = data;
        gc_visit_end(&visit);
    }
    return gc_public_status(&error, told);
}

void gcompact_gpu_free(size_t gpu, void *memory) {
    gc_visit visit;
    if (!memory || !gc_visit_begin(&visit, gpu, &(gc_error){0})) return;
    visit.gpu->driver.cuCtxSynchronize();
    visit.gpu->driver.cuMemFree(memory);
    gc_visit_end(&visit);
}
