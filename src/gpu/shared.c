#include "gpu/shared.h"

#include <sched.h>
#include <stdlib.h>

enum { MOST_GPUS = 256, SLOTS = 512 };

typedef struct gc_shared_gpu {
    gc_gpu *gpu;
    uint64_t *counts, *counts_on_device;
    atomic_bool is_taken[SLOTS];
} gc_shared_gpu;

static pthread_mutex_t opening = PTHREAD_MUTEX_INITIALIZER;
static gc_shared_gpu *_Atomic opened[MOST_GPUS];
static gc_gpu_options defaults;

static void close_shared(gc_shared_gpu *shared) {
    if (shared->gpu) {
        if (shared->counts) shared->gpu->pinned.release(&shared->gpu->pinned, shared->counts);
        gc_gpu_close(shared->gpu);
    }
    free(shared);
}

static gc_shared_gpu *open_shared(size_t number, gc_error *error) {
    gc_shared_gpu *shared = gc_allocate(1, sizeof *shared, error);
    if (!shared) return NULL;
    gc_gpu_options options = defaults;
    options.number = number;
    options.is_guest = true;
    gc_gpu *gpu = shared->gpu = gc_gpu_open(&options, error);
    if (gpu && gc_gpu_push_context(gpu, error)) {
        shared->counts = gpu->pinned.allocate(&gpu->pinned, SLOTS * sizeof *shared->counts, error);
        const bool ok = shared->counts && GC_CALL(&gpu->driver, error, cuMemHostGetDevicePointer,
                                                  &shared->counts_on_device, shared->counts, 0);
        gc_gpu_pop_context(gpu);
        if (ok) return shared;
    }
    close_shared(shared);
    return NULL;
}

bool gc_visit_begin(gc_visit *visit, size_t number, gc_error *error) {
    if (number >= MOST_GPUS)
        return gc_fail(error, GC_UNAVAILABLE, "there is no GPU %zu; they are numbered from 0", number);
    if (!opened[number]) {
        pthread_mutex_lock(&opening);
        if (!opened[number]) opened[number] = open_shared(number, error);
        pthread_mutex_unlock(&opening);
    }
    gc_shared_gpu *shared = opened[number];
    if (!shared) return false;
    *visit = (gc_visit){shared->gpu, shared};
    return gc_gpu_push_context(shared->gpu, error);
}

void gc_visit_end(const gc_visit *visit) {
    gc_gpu_pop_context(visit->gpu);
}

gc_count_slot gc_visit_take_slot(const gc_visit *visit) {
    gc_shared_gpu *shared = visit->shared;
    for (;; sched_yield())
        for (size_t k = 0; k < SLOTS; k++)
            if (!atomic_exchange(&shared->is_taken[k], true))
                return (gc_count_slot){shared->counts + k, shared->counts_on_device + k,
                                       &shared->is_taken[k]};
}

void gc_count_slot_give_back(gc_count_slot slot) {
    *slot.is_taken = false;
}

void gc_shared_gpus_reset(const gc_gpu_options *options) {
    for (size_t number = 0; number < MOST_GPUS; number++) {
        if (opened[number]) close_shared(opened[number]);
        opened[number] = NULL;
    }
    defaults = *options;
}
