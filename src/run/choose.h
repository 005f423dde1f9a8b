// Picks the kernel, the number of threads and the chunk size.
#pragma once
#include "run/config.h"
#include "run/resources.h"

enum {
    GC_CPU_CHUNK = 256 << 10, // stays in a core's second-level cache
    GC_GPU_CHUNK = 1 << 20,   // hides each copy's latency; reading into a larger one is slower
};

size_t gc_gpu_threads(unsigned cpus);
// For all the jobs of a run together.
size_t gc_most_threads(const gc_config *config, gc_resources *resources);

// False if gc_choose_backend is sure to choose the CPU.
bool gc_may_choose_gpu(const gc_config *config, const gc_input *input);
// Gives the pipeline a back end, and says in the report which and why.
bool gc_choose_backend(const gc_config *config, gc_resources *resources, gc_pipeline *pipeline,
                       gc_run_stats *stats, gc_error *error);
