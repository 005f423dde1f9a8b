// One kernel's times on one input.
#pragma once
#include "engine/kernels.h"

enum { GC_STAGES = 3 };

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
