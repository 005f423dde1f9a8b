// What is costly to get, and so is shared by all the jobs of a run: threads, back ends, a look at the
// machine.
#pragma once
#include "engine/kernels.h"
#include "engine/pool.h"

typedef struct {
    gc_pool pool;
    _Atomic unsigned cpus; // 0 until asked for
    pthread_mutex_t lock;  // for the back ends
    gc_backend *backends[GC_KERNELS];
    gc_error gpu_failure; // a card that has failed to start is not tried again
} gc_resources;

void gc_resources_open(gc_resources *resources);
void gc_resources_close(gc_resources *resources);

// These are for any thread.
unsigned gc_resources_cpus(gc_resources *resources);
// Opens the kernel's back end the first time. NULL on failure.
gc_backend *gc_resources_backend(gc_resources *resources, gc_kernel kernel, gc_error *error);
