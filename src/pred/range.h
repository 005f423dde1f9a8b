// Turns comparisons with constants into range tests. Rounding, NaN and constants that the type can't hold
// are all settled here, once.
#pragma once
#include "pred/program.h"

// The values of `type` for which `value op constant` holds.
gc_range gc_range_for(gc_type type, gc_op comparison, long double constant);
// Likewise for `(value & mask) op constant`, where an integer is first widened to `domain`.
gc_range gc_range_for_bits(gc_type type, uint64_t mask, gc_type domain, gc_op comparison,
                           long double constant);
gc_range gc_range_constant(size_t width, bool truth);
// Narrows `range` to what `other` passes too; false if that is no single range.
bool gc_range_intersect(gc_range *range, const gc_range *other);

// A function that never rises, or never falls, and gives NaN for NaN alone.
typedef struct gc_monotonic {
    gc_type argument, result;
    long double (*apply)(const struct gc_monotonic *self, long double argument);
} gc_monotonic;

// Finds the arguments whose results pass a test; false if they are no single range.
bool gc_range_preimage(const gc_monotonic *function, const gc_range *of_results, gc_range *of_arguments);
