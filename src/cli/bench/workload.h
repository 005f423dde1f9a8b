// The data of one benchmark, and what every kernel must make of it.
#pragma once
#include "run/job.h"

typedef struct {
    gc_plan plan;     // with one column, and its kept rows as the one output
    gc_layout layout; // of generated data
    gc_buffer elements;
    size_t element_size, count;
    gc_buffer selected; // a byte an element, from the reference evaluator
    gc_buffer expected;
} gc_workload;

// Loads up to `most_bytes` of the configuration's file, or else only compiles its predicate.
bool gc_open_workload(gc_workload *work, const gc_config *config, uint64_t most_bytes, bool *is_partial,
                      gc_error *error);
// Floats are spread evenly from -1 to 1, and other types over all their values.
bool gc_generate_workload(gc_workload *work, uint64_t bytes, gc_error *error);
bool gc_find_expected(gc_workload *work, gc_error *error);
void gc_release_workload(gc_workload *work);

static inline size_t gc_workload_bytes(const gc_workload *work) {
    return work->count * work->element_size;
}

bool gc_fail_mismatch(gc_kernel kernel, gc_error *error);
