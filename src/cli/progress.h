// The progress bar: one line on standard error that redraws itself.
#pragma once
#include "run/pipeline.h"

#include <pthread.h>

typedef struct {
    double start;
    _Atomic bool is_drawn;
    _Atomic bool has_ended;

    pthread_mutex_t lock; // for the terminal, and for all below
    double first_draw, last_draw, last_input_draw;
    gc_totals totals;
    bool is_held; // results may be going to the terminal
    bool has_clock;
    pthread_t clock;
    pthread_cond_t wake;
} gc_progress;

// A bar must be started before anything else is done with it, and stopped in the end.
void gc_start_progress(gc_progress *progress, double delay);
// Starts a thread that redraws a job's bar while its input is silent.
void gc_start_progress_clock(gc_progress *progress);
void gc_stop_progress(gc_progress *progress);

// Callbacks for a run, the benchmark, warnings and bad inputs; `context` is a gc_progress.
void gc_show_job_progress(void *context, const gc_totals *totals);
void gc_show_step_progress(void *context, double fraction, const char *step);
void gc_show_warning(void *context, const char *message);
void gc_show_failure(void *context, const gc_error *failure);

// Erases the bar for good. Safe in a signal handler.
void gc_end_progress(gc_progress *progress);
