// One progress bar and one report for a run of many jobs, which may go side by side.
#pragma once
#include "stream/arrays.h"

typedef struct {
    const gc_config *config;
    gc_report *report;
    pthread_mutex_t lock; // for the report, the terminal and all below
    gc_totals shown;      // in bytes as stored, if their total is known
    uint64_t bytes_passed;
    uint64_t most_bytes; // of any job so far
} gc_overall;

// One job's part of the whole.
typedef struct {
    gc_overall *overall;
    uint64_t size; // as stored
    bool may_use_terminal;
    gc_totals counted;
    gc_report report;
} gc_share;

void gc_overall_start(gc_overall *overall, const gc_config *config, gc_report *report);
// Takes out of the total what the arrays so far have passed over.
void gc_overall_note_passed(gc_overall *overall, const gc_arrays *arrays);
// Writes results with the bar out of the way.
bool gc_overall_write(gc_overall *overall, gc_sink *sink, const gc_buffer *text, gc_error *error);

// The configuration for the array's job, which will show its progress through the share.
gc_config gc_share_start(gc_share *share, gc_overall *overall, const gc_array *array);
// Adds the share's report to the whole.
void gc_share_finish(gc_share *share);
