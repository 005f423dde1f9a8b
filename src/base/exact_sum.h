// A sum of doubles or integers with no rounding at all, so that the order of its terms can't matter.
#pragma once
#include <stdint.h>

enum {
    GC_LEAST_EXPONENT = -1074, // every double is a multiple of two to this power
    GC_SUM_DIGITS = 35,        // of 64 bits: from there to the sum of 2^64 of the largest doubles
};

// Start from zero. A digit is twice as wide as its place, so carries can wait until the end.
typedef struct {
    __int128 digits[GC_SUM_DIGITS];
} gc_exact_sum;

// Adds `multiple` times two to the `exponent`, which is from GC_LEAST_EXPONENT to 1023.
void gc_exact_sum_add_scaled(gc_exact_sum *sum, int64_t multiple, int exponent);
// The term must be finite.
void gc_exact_sum_add(gc_exact_sum *sum, double term);
void gc_exact_sum_merge(gc_exact_sum *sum, const gc_exact_sum *other);
// The double nearest to the true quotient. The divisor must not be zero.
double gc_exact_sum_divide(const gc_exact_sum *sum, uint64_t divisor);
