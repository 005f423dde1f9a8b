#include "cli/bench/timing.h"

#include <stdlib.h>

void gc_add_sample(gc_samples *samples, double seconds) {
    samples->seconds[samples->count++] = seconds;
    samples->total += seconds;
}

bool gc_needs_samples(const gc_samples *samples) {
    return samples->count < GC_LEAST_REPEATS || (samples->count < GC_MOST_REPEATS && samples->total < 0.05);
}

static int ascending(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

gc_timing gc_summarise(gc_samples *samples) {
    const double *sorted = samples->seconds;
    const size_t count = samples->count;
    qsort(samples->seconds, count, sizeof *sorted, ascending);
    return (gc_timing){sorted[count / 2], sorted[count * 3 / 4] - sorted[count / 4]};
}
