#include "backends/gpu/store.h"

#include "base/bits.h"
#include "launch.h"

bool gc_store_enqueue(const gc_gpu *gpu, uint8_t *to, const void *from, size_t size, gc_handle stream,
                      gc_error *error) {
    gc_store_params params;
    for (size_t at = 0; at < size; at += sizeof params.words) {
        const size_t part = gc_min(size - at, sizeof params.words);
        params.to = (uint64_t *)(void *)(to + at);
        params.count = (uint32_t)(part / sizeof *params.words);
        memcpy(params.words, (const uint8_t *)from + at, part);
        if (!gc_gpu_launch(gpu,
                           (gc_launch){gpu->functions.store_words, stream, 1, .threads = GC_BLOCK_THREADS},
                           (void *[]){&params}, error))
            return false;
    }
    return true;
}
