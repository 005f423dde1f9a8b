// Exact sums of floats of 8 and 16 bits. Each builds up in a rounder: a float so large that its last place is
// the unit, which leaves the sum in its low bits as an integer.
#pragma once
#include "base/bits.h"
#include "base/types.h"

#include <float.h>

enum { GC_UNIT_SUM_BITS = DBL_MANT_DIG - 2 };

typedef uint64_t word_vector __attribute__((vector_size(32)));
typedef int32_t int_vector __attribute__((vector_size(32)));
typedef double double_vector __attribute__((vector_size(32)));
typedef uint32_t quad_vector __attribute__((vector_size(32)));
typedef float float_vector __attribute__((vector_size(32)));

// A short float's bits, with its exponent at the low end of a double's, are its value times a constant. That
// holds for subnormals too. There is a sum for each place in a word.
GC_INLINE void add_spread(double_vector *sums, const uint8_t *values, gc_type type) {
    const int bits = gc_is_f8(type) ? 8 : 16,
              gap = 64 - DBL_MANT_DIG - (bits - 1 - gc_type_fraction_bits(type));
    const uint64_t kept = UINT64_C(1) << 63 | gc_low_bits((size_t)bits - 1) << (64 - bits - gap);
    word_vector words;
    memcpy(&words, values, sizeof words);
#pragma GCC unroll 8
    for (int place = 0; place < 64 / bits; place++)
        sums[place] += (double_vector)((word_vector)((int_vector)(words << place * bits) >> gap) & kept);
}

GC_INLINE int64_t count_units(const uint8_t *values, size_t size, gc_type type, int unit) {
    enum { PLACES = 8, STEP = sizeof(word_vector) };
    const uint64_t rounder = (uint64_t)(2 * (unit + DBL_MANT_DIG - 1 - gc_type_fraction_bits(type)) + 1)
                             << GC_UNIT_SUM_BITS;
    double_vector sums[PLACES];
    for (size_t place = 0; place < PLACES; place++)
        sums[place] = (double_vector)((word_vector){0} + rounder);
    for (size_t at = 0; at + STEP <= size; at += STEP)
        add_spread(sums, values + at, type);
    if (size % STEP)
        add_spread(sums, memcpy((uint8_t[STEP]){0}, values + size / STEP * STEP, size % STEP), type);
    word_vector units = {0};
    for (size_t place = 0; place < PLACES; place++)
        units += (word_vector)sums[place] - rounder;
    return (int64_t)(units[0] + units[1] + units[2] + units[3]);
}

// In floats, at twice the speed, for bytes with four bits of exponent. So few values fit in a sum
// that the size must be a multiple of E4M3_RUN.
enum { E4M3_STEPS = 16, E4M3_RUN = E4M3_STEPS * sizeof(quad_vector) };

GC_INLINE int64_t count_e4m3_units(const uint8_t *values, size_t size) {
    enum { PLACES = 4, GAP = 4, FRACTION_BITS = 3 };
    const uint32_t kept = 0x87F00000, rounder = (2U * (FLT_MANT_DIG - FRACTION_BITS) + 1)
                                                << (FLT_MANT_DIG - 2);
    quad_vector units = {0}, words;
    for (const uint8_t *run = values; run < values + size; run += E4M3_RUN) {
        float_vector sums[PLACES];
        for (int place = 0; place < PLACES; place++)
            sums[place] = (float_vector)((quad_vector){0} + rounder);
        for (size_t step = 0; step < E4M3_STEPS; step++) {
            memcpy(&words, run + step * sizeof words, sizeof words);
#pragma GCC unroll 4
            for (int place = 0; place < PLACES; place++)
                sums[place] += (float_vector)((quad_vector)((int_vector)(words << 8 * place) >> GAP) & kept);
        }
        for (int place = 0; place < PLACES; place++)
            units += (quad_vector)sums[place] - rounder;
    }
    int64_t total = 0;
    for (size_t lane = 0; lane < sizeof units / sizeof units[0]; lane++)
        total += (int32_t)units[lane];
    return total;
}

// The sum of finite values, in units of the last place of one whose exponent field is `unit`. It is exact if
// their magnitudes add up to less than 2^GC_UNIT_SUM_BITS.
GC_INLINE int64_t gc_sum_in_units(const uint8_t *values, size_t size, gc_type type, int unit) {
    const bool is_e4m3 = type == GC_F8E4M3 || type == GC_F8E4M3FNUZ;
    return is_e4m3 && size % E4M3_RUN == 0 ? count_e4m3_units(values, size)
                                           : count_units(values, size, type, unit);
}
