// The public functions for device memory.
#include "api/arguments.h"
#include "backends/gpu/shared.h"

gcompact_status gcompact_gpu_allocate(size_t gpu, size_t size, void **memory, gcompact_error *error) {
    gc_error failure = {0};
    const gc_gpu *card = GC_REQUIRE_POINTER(memory, &failure) ? gc_shared_gpu(gpu, &failure) : NULL;
    if (card && gc_gpu_enter(card, &failure)) {
        uint8_t *data;
        if (GC_CALL(&card->driver, &failure, cuMemAlloc, &data, size ? size : 1)) *memory = data;
        gc_gpu_leave(card);
    }
    return gc_public_status(&failure, error);
}

void gcompact_gpu_free(size_t gpu, void *memory) {
    const gc_gpu *card = memory ? gc_shared_gpu(gpu, &(gc_error){0}) : NULL;
    if (!card || !gc_gpu_enter(card, &(gc_error){0})) return;
    card->driver.cuCtxSynchronize();
    card->driver.cuMemFree(memory);
    gc_gpu_leave(card);
}
