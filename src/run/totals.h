// One progress bar and one set of statistics for a run of many jobs, which may go side by side.
#pragma once
#include "run/arrays.h"

typedef struct {
    const gc_config *config;
    gc_run_stats *stats;
    pthread_mutex_t lock; // for the stats, the terminal and all below
    gc_totals shown;      // in bytes as stored, if their total is known
    uint64_t bytes_passed;
    uint64_t most_bytes; // of any job so far
} gc_run_totals;

// One job's part of the whole.
typedef struct {
    gc_run_totals *run_totals;
    uint64_t size; // as stored
    bool may_use_terminal;
    gc_totals counted;
    gc_run_stats stats;
} gc_job_totals;

void gc_run_totals_start(gc_run_totals *run_totals, const gc_config *config, gc_run_stats *stats);
// Takes out of the total what the arrays so far have passed over.
void gc_run_totals_note_passed(gc_run_totals *run_totals, const gc_arrays *arrays);
// Writes results with the bar out of the way.
bool gc_run_totals_write(gc_run_totals *run_totals, gc_sink *sink, const gc_buffer *text, gc_error *error);

// The configuration for the array's job, which will show its progress through these totals.
gc_config gc_job_totals_start(gc_job_totals *job_totals, gc_run_totals *run_totals, const gc_array *array);
// Adds the share's report to the whole.
void gc_job_totals_finish(gc_job_totals *job_totals);
