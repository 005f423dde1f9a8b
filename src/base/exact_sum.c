#include "base/exact_sum.h"

#include "base/bits.h"

#include <float.h>
#include <math.h>
#include <string.h>

void gc_exact_sum_add_scaled(gc_exact_sum *sum, int64_t multiple, int exponent) {
    const int place = exponent - GC_LEAST_EXPONENT;
    const __int128 shifted = multiple * ((__int128)1 << place % 64);
    sum->digits[place / 64] += (uint64_t)shifted;
    sum->digits[place / 64 + 1] += shifted >> 64;
}

void gc_exact_sum_add(gc_exact_sum *sum, double term) {
    enum { FRACTION_BITS = DBL_MANT_DIG - 1 };
    uint64_t bits;
    memcpy(&bits, &term, sizeof bits);
    const int biased_exponent = (int)(bits >> FRACTION_BITS & 0x7FF), is_normal = biased_exponent > 0;
    const int64_t significand = (int64_t)(bits & gc_low_bits(FRACTION_BITS)) | (int64_t)is_normal
                                                                                   << FRACTION_BITS;
    gc_exact_sum_add_scaled(sum, term < 0 ? -significand : significand,
                            GC_LEAST_EXPONENT + biased_exponent - is_normal);
}

void gc_exact_sum_merge(gc_exact_sum *sum, const gc_exact_sum *other) {
    for (size_t k = 0; k < GC_SUM_DIGITS; k++)
        sum->digits[k] += other->digits[k];
}

// Writes the sum times `sign` as plain digits, lowest first. False if that is negative.
static bool settle_carries(const gc_exact_sum *sum, int sign, uint64_t digits[GC_SUM_DIGITS]) {
    __int128 carry = 0;
    for (size_t k = 0; k < GC_SUM_DIGITS; k++, carry >>= 64) {
        carry += sign * sum->digits[k];
        digits[k] = (uint64_t)carry;
    }
    return carry == 0;
}

// In place. Returns the remainder.
static uint64_t divide_digits(uint64_t *digits, size_t count, uint64_t divisor) {
    unsigned __int128 rest = 0;
    for (size_t k = count; k-- > 0; rest %= divisor) {
        rest = rest << 64 | digits[k];
        digits[k] = (uint64_t)(rest / divisor);
    }
    return (uint64_t)rest;
}

double gc_exact_sum_divide(const gc_exact_sum *sum, uint64_t divisor) {
    uint64_t digits[1 + GC_SUM_DIGITS] = {0}; // the first is for the quotient's fraction
    const bool is_negative = !settle_carries(sum, 1, digits + 1);
    if (is_negative) settle_carries(sum, -1, digits + 1);
    bool is_inexact = divide_digits(digits, GC_LENGTH(digits), divisor) != 0;

    size_t top = GC_SUM_DIGITS;
    while (top > 1 && !digits[top])
        top--;
    for (size_t k = 0; k + 1 < top; k++)
        is_inexact |= digits[k] != 0;
    // A long double holds the leading 64 bits. With the last of them set if any more follow, they round to a
    // double as the whole would.
    const int dropped = digits[top] ? (int)gc_highest_bit(digits[top]) + 1 : 0;
    const unsigned __int128 leading = (unsigned __int128)digits[top] << 64 | digits[top - 1];
    is_inexact |= (digits[top - 1] & gc_low_bits((size_t)dropped)) != 0;
    const double magnitude = (double)ldexpl((uint64_t)(leading >> dropped) | is_inexact,
                                            GC_LEAST_EXPONENT + 64 * ((int)top - 2) + dropped);
    return is_negative ? -magnitude : magnitude;
}
