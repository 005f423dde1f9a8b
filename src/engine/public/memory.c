// The public functions for device memory.
#include "engine/public/arguments.h"
#include "gpu/shared.h"

gcompact_status gcompact_gpu_allocate(size_t gpu, size_t size, void **memory, gcompact_error *error) {
    gc_error failure = {0};
    gc_visit visit;
    if (GC_REQUIRE_POINTER(memory, &failure) && gc_visit_begin(&visit, gpu, &failure)) {
        uint8_t *data;
        if (GC_CALL(&visit.gpu->driver, &failure, cuMemAlloc, &data, size ? size : 1)) *memory = data;
        gc_visit_end(&visit);
    }
    return gc_public_status(&failure, error);
}

void gcompact_gpu_free(size_t gpu, void *memory) {
    gc_visit visit;
    if (!memory || !gc_visit_begin(&visit, gpu, &(gc_error){0})) return;
    visit.gpu->driver.cuCtxSynchronize();
    visit.gpu->driver.cuMemFree(memory);
    gc_visit_end(&visit);
}
