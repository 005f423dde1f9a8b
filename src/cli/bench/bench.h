// --bench: checks every kernel against the reference, and times it.
#pragma once
#include "cli/bench/row.h"
#include "run/config.h"

enum { GC_MOST_SIZES = 16, GC_MOST_ROWS = 10 };

typedef struct {
    uint64_t bytes[GC_MOST_SIZES];
    size_t count; // 0 for the default sizes
} gc_bench_sizes;

typedef struct {
    uint64_t bytes, elements, kept;
    gc_bench_row rows[GC_MOST_ROWS]; // the first is the plain loop on one thread
    size_t row_count;
} gc_bench_case;

typedef struct {
    void (*on_step)(void *context, double fraction, const char *step); // or NULL
    void *context;

    gc_config config; // with the defaults for generated data
    char cpu[128], gpu[128];
    char no_gpu[400];        // why there is none
    gc_error no_single_pass; // why `fused` has no rows, if there is a GPU
    unsigned cpus;
    double startup_seconds;
    bool is_part_of_file;
    gc_bench_case cases[GC_MOST_SIZES];
    size_t case_count;
} gc_bench;

bool gc_bench_run(const gc_config *config, const gc_bench_sizes *sizes, gc_bench *bench, gc_error *error);
