// Figures for people: sizes, times, bars, and the progress line.
#pragma once
#include "stream/pipeline.h"

#include <stdio.h>

typedef struct {
    char text[32];
} gc_figure;

gc_figure gc_show_bytes(double bytes);
gc_figure gc_show_seconds(double seconds);
void gc_draw_bar(FILE *out, double fraction, int width);

// One line on standard error that redraws itself.
typedef struct {
    double start, next_draw;
    _Atomic bool is_drawn;
} gc_progress;

void gc_start_progress(gc_progress *progress, double delay);
// Callbacks for a job and for the benchmark; `progress` is a gc_progress.
void gc_show_job_progress(void *context, const gc_totals *totals);
void gc_show_step_progress(void *progress, double fraction, const char *step);
// Safe in a signal handler.
void gc_erase_progress(gc_progress *progress);
