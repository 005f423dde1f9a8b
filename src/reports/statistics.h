// The least, the greatest and the sum of one field's values. All are exact, so parts may be merged in any
// order.
#pragma once
#include "base/exact_sum.h"
#include "base/isa.h"
#include "base/layout.h"

#include <math.h>

typedef struct {
    uint64_t count, nans;
    long double least, greatest; // of those that are not NaN
    gc_exact_sum sum;            // of those that are finite
} gc_statistics;

#define GC_NO_STATISTICS ((gc_statistics){.least = INFINITY, .greatest = -INFINITY})

// Takes one item from each of `count` records. A GC_NUMBER must have its second double.
void gc_statistics_add(gc_statistics *statistics, gc_isa isa, const gc_field *item, const uint8_t *records,
                       size_t record_size, size_t count);
void gc_statistics_merge(gc_statistics *statistics, const gc_statistics *other);
// There must be a value that is not NaN.
double gc_statistics_mean(const gc_statistics *statistics);
