#include "backends/gpu/shared.h"

#include <stdatomic.h>

enum { MOST_GPUS = 256 };

static pthread_mutex_t opening = PTHREAD_MUTEX_INITIALIZER;
static gc_gpu *_Atomic opened[MOST_GPUS];
static gc_gpu_options defaults;

const gc_gpu *gc_shared_gpu(size_t number, gc_error *error) {
    if (number >= MOST_GPUS) {
        gc_error_set(error, GC_UNAVAILABLE, "there is no GPU %zu; they are numbered from 0", number);
        return NULL;
    }
    if (!opened[number]) {
        pthread_mutex_lock(&opening);
        defaults.number = number;
        if (!opened[number]) opened[number] = gc_gpu_open(&defaults, error);
        pthread_mutex_unlock(&opening);
    }
    return opened[number];
}

void gc_shared_gpus_reset(const gc_gpu_options *options) {
    for (size_t number = 0; number < MOST_GPUS; number++)
        if (opened[number]) gc_gpu_close(atomic_exchange(&opened[number], NULL));
    defaults = *options;
}
