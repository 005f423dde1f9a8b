// Times a kernel: each function fills in a row whose kernel, route and threads are set, after checking the
// kernel's output.
#pragma once
#include "backends/gpu/gpu.h"
#include "cli/bench/row.h"
#include "cli/bench/workload.h"

// In chunks, as a real run does it, but from memory.
bool gc_time_from_host(const gc_workload *work, gc_backend *backend, size_t chunk_size, gc_bench_row *row,
                       gc_error *error);
// All at once, by the device's own clock. Also gives the time to copy the input to the device.
bool gc_time_on_device(const gc_workload *work, const gc_gpu *gpu, gc_bench_row *row, double *upload_seconds,
                       gc_error *error);

enum { GC_LEAST_REPEATS = 5, GC_MOST_REPEATS = 101 };

typedef struct {
    double seconds[GC_MOST_REPEATS];
    size_t count;
    double total;
} gc_samples;

void gc_add_sample(gc_samples *samples, double seconds);
bool gc_needs_samples(const gc_samples *samples);
gc_timing gc_summarise(gc_samples *samples);
