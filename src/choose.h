// Picks the kernel, the number of threads and the chunk size.
#pragma once
#include "job.h"

enum {
    GC_CPU_CHUNK = 256 << 10, // stays in a core's second-level cache
    GC_GPU_CHUNK = 4 << 20,   // long enough to hide each copy's latency
};

size_t gc_gpu_threads(unsigned cpus);

// What a job would cost.
typedef struct {
    double bytes;
    double cpu_seconds_per_byte; // to select and pack, on one core
    double gpu_seconds_per_byte; // likewise, on the device
    unsigned cpus;
} gc_costs;

// Expected times for a whole run on a cached file.
double gc_expected_cpu_seconds(const gc_costs *costs);
double gc_expected_gpu_seconds(const gc_costs *costs);

// Opens the pipeline's back end, and says in the report which and why.
bool gc_choose_backend(const gc_config *config, gc_pipeline *pipeline, gc_report *report, gc_error *error);
