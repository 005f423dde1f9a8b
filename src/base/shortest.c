// Doubles are exact enough here: a decimal that equals a midpoint of 16-bit floats has a power of ten that a
// double holds, and no other comes near one. The tests try every pattern.
#include "base/shortest.h"

#include <math.h>

#define TEN(head) head##0, head##1, head##2, head##3, head##4, head##5, head##6, head##7, head##8, head##9
static const double powers_of_ten[] = {TEN(1e0), TEN(1e1), TEN(1e2), TEN(1e3), TEN(1e4)};

static double times_ten_to(double value, int exponent) {
    // NOLINTNEXTLINE(clang-analyzer-core.UndefinedBinaryOperatorResult): bf16 needs only 1e-41 to 1e38
    return exponent < 0 ? value / powers_of_ten[-exponent] : value * powers_of_ten[exponent];
}

static double two_to(int exponent) {
    const uint64_t bits = (uint64_t)(1023 + exponent) << 52;
    double value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

// The exponent of the first power of ten above this power of two. 1233 / 4096 is log10(2).
static int ten_above_two_to(int exponent) {
    return (exponent * 1233 >> 12) + 1;
}

static gc_decimal without_zeros(gc_decimal decimal) {
    for (; decimal.digits % 10 == 0; decimal.digits /= 10)
        decimal.exponent++;
    return decimal;
}

gc_decimal gc_shortest_decimal(gc_type type, uint32_t bits) {
    const int fraction_bits = gc_type_fraction_bits(type), bias = gc_exponent_bias(type);
    const uint32_t one = (uint32_t)(UINT64_C(1) << fraction_bits), fraction = bits & (one - 1);
    const int biased = (int)((bits & 0x7FFF) >> fraction_bits);
    const int step_exponent = (biased ? biased : 1) - bias - fraction_bits;
    const double step = two_to(step_exponent), value = (biased ? one + fraction : fraction) * step;
    // The midpoints to the neighbours, which round to this value if it is even.
    const double low = value - (fraction == 0 && biased > 1 ? step / 4 : step / 2), high = value + step / 2;

    // At most one multiple of a unit above the step lies between them, so no larger unit need be tried.
    for (int exponent = ten_above_two_to(step_exponent);; exponent--) {
        const double units = times_ten_to(value, -exponent);
        if (units < 1) continue;
        // Just above a power of two, the nearest may be too low while the next one fits.
        const uint32_t nearest = (uint32_t)lrint(units);
        for (uint32_t digits = nearest; digits <= nearest + 1; digits++) {
            const double decimal = times_ten_to(digits, exponent);
            if (bits & 1 ? low < decimal && decimal < high : low <= decimal && decimal <= high)
                return without_zeros((gc_decimal){digits, exponent});
        }
    }
}
