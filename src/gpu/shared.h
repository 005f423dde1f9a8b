// The GPUs that all users of the library in a process share. Each is opened when it is first wanted, and
// stays open, since a captured graph may need its kernels at any later time.
#pragma once
#include "gpu/gpu.h"

#include <stdatomic.h>

// While a visit lasts, the GPU's primary context is on top of the thread's own.
typedef struct {
    const gc_gpu *gpu;
    struct gc_shared_gpu *shared;
} gc_visit;

bool gc_visit_begin(gc_visit *visit, size_t number, gc_error *error);
void gc_visit_end(const gc_visit *visit);

// Pinned memory for a count. A kernel that writes it there saves the time of a copy.
typedef struct {
    const uint64_t *on_host;
    uint64_t *on_device;
    atomic_bool *is_taken;
} gc_count_slot;

gc_count_slot gc_visit_take_slot(const gc_visit *visit);
void gc_count_slot_give_back(gc_count_slot slot);

// For tests, when no plan is left: closes every GPU, and opens later ones with these options.
void gc_shared_gpus_reset(const gc_gpu_options *options);
