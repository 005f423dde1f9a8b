// --bench: checks every kernel against the reference, and times it.
#pragma once
#include "stream/job.h"

enum { GC_MOST_SIZES = 16, GC_MOST_ROWS = 10, GC_STAGES = 3 };

typedef struct {
    uint64_t bytes[GC_MOST_SIZES];
    size_t count; // 0 for the default sizes
} gc_bench_sizes;

// Where the data starts and the results end.
typedef enum { GC_IN_MEMORY, GC_KERNEL_ONLY, GC_WITH_TRANSFER } gc_route;

typedef struct {
    double median, spread; // in seconds; the spread is between the quartiles
} gc_timing;

typedef struct {
    gc_kernel kernel;
    gc_route route;
    size_t threads; // on the host
    gc_timing time;
    double copy_seconds;      // for a plain copy of the input by the same route
    double stages[GC_STAGES]; // blelloch on the device: predicate, prescan, scatter; else 0
} gc_bench_row;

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
    char no_gpu[400]; // why there is none
    unsigned cpus;
    double startup_seconds;
    bool is_part_of_file;
    gc_bench_case cases[GC_MOST_SIZES];
    size_t case_count;
} gc_bench;

bool gc_bench_run(const gc_config *config, const gc_bench_sizes *sizes, gc_bench *bench, gc_error *error);
