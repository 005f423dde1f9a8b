// The results of jobs that end in any order, given out in the order in which they began: counts or reports to
// their output, and failures to the caller.
#pragma once
#include "run/totals.h"

typedef struct gc_result gc_result;

// Start from the first three.
typedef struct {
    gc_run_totals *run_totals;
    gc_sink *counts; // or NULL
    pthread_mutex_t lock;
    gc_result *first, *last;
    size_t failures;
    bool has_heading; // that of the first report is written, and serves for all
    gc_error fatal;   // a failure that is no one input's, and ends the run
    _Atomic bool has_stopped;
} gc_results;

// Keeps the next place in the order. NULL on failure, which stops the run.
gc_result *gc_results_reserve(gc_results *results);
// Where its job puts a report.
gc_buffer *gc_result_text(gc_result *result);
// Gives a place its line, if counts are written.
void gc_results_set_count(gc_results *results, gc_result *result, const gc_array *array, uint64_t kept);
// These fill a place, and give out all that are then due.
void gc_results_succeed(gc_results *results, gc_result *result);
void gc_results_withdraw(gc_results *results, gc_result *result);
void gc_results_fail(gc_results *results, gc_result *result, const gc_error *failure);
