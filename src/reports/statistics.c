// Values are taken a block at a time, in loops that the compiler vectorises.
#include "reports/statistics.h"

#include "base/strided.h"
#include "reports/short_sums.h"

#include <float.h>

enum {
    BLOCK_BITS = 11,
    BLOCK = 1 << BLOCK_BITS,
    FLOAT_SUMS = 16,
    FLOAT_SUM_BITS = 7, // that each of those may grow by in a block
    LANES = 32,
    ROWS = 4,                      // of lanes, for each store of the lanes' extremes
    SLICE_BITS = DBL_MANT_DIG - 2, // a block's sum of such integers fits 64 bits
    MOST_SLICES = 3,
};

typedef struct {
    const uint8_t *first;
    size_t stride, count;
} column;

static void widen_range(gc_statistics *s, long double least, long double greatest) {
    if (least < s->least) s->least = least;
    if (greatest > s->greatest) s->greatest = greatest;
}

// --- Integers ---

// With the sign bit flipped, unsigned order is the values' order.
#define DEFINE_ADD_INTEGERS(name, Unsigned, Sum)                                                             \
    GC_INLINE void name(gc_statistics *s, const uint8_t *values, size_t count, bool is_signed) {             \
        const Unsigned bias = is_signed ? (Unsigned)-1 / 2 + 1 : 0;                                          \
        Unsigned least = (Unsigned)-1, greatest = 0;                                                         \
        Sum sum = 0;                                                                                         \
        for (size_t k = 0; k < count; k++) {                                                                 \
            const Unsigned biased =                                                                          \
                (Unsigned)gc_load_bits(values + k * sizeof bias, sizeof bias, false) ^ bias;                 \
            least = biased < least ? biased : least;                                                         \
            greatest = biased > greatest ? biased : greatest;                                                \
            sum += biased;                                                                                   \
        }                                                                                                    \
        widen_range(s, (long double)least - bias, (long double)greatest - bias);                             \
        const __int128 total = (__int128)sum - (__int128)bias * (__int128)count;                             \
        gc_exact_sum_add_scaled(&s->sum, (uint32_t)total, 0);                                                \
        gc_exact_sum_add_scaled(&s->sum, (int64_t)(total >> 32), 32);                                        \
    }

DEFINE_ADD_INTEGERS(add_integers_1, uint8_t, uint32_t)
DEFINE_ADD_INTEGERS(add_integers_2, uint16_t, uint32_t)
DEFINE_ADD_INTEGERS(add_integers_4, uint32_t, uint64_t)
DEFINE_ADD_INTEGERS(add_integers_8, uint64_t, __int128)

// --- Doubles ---

// Returns the largest magnitude. The compiler won't reorder a minimum of floats, so each lane has its own.
GC_INLINE double find_range(gc_statistics *s, double *values, size_t count) {
    double least[LANES], greatest[LANES];
    for (size_t lane = 0; lane < LANES; lane++)
        greatest[lane] = -(least[lane] = INFINITY);
    for (size_t k = count; k < gc_round_up(count, (size_t)ROWS * LANES); k++)
        values[k] = NAN;
    for (size_t first = 0; first < count; first += (size_t)ROWS * LANES)
#pragma GCC unroll 1
        for (size_t lane = 0; lane < LANES; lane++)
            for (size_t row = 0; row < ROWS; row++) {
                const double value = values[first + row * LANES + lane];
                least[lane] = value < least[lane] ? value : least[lane];
                greatest[lane] = value > greatest[lane] ? value : greatest[lane];
            }
    for (size_t lane = 1; lane < LANES; lane++) {
        *least = least[lane] < *least ? least[lane] : *least;
        *greatest = greatest[lane] > *greatest ? greatest[lane] : *greatest;
    }
    widen_range(s, *least, *greatest);
    return fmax(fmax(-*least, *greatest), 0);
}

GC_INLINE uint64_t bits_of(double value) {
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

// Moves into the sum each value's nearest multiple of two to the `exponent`, of which it must have under
// 2^SLICE_BITS. Adding `rounder` leaves that multiple in the low bits, as an integer (Rump, Ogita and Oishi,
// 2008). NaNs are counted, and become zeros. Returns whether anything remains.
GC_INLINE bool take_slice(gc_statistics *s, double *values, size_t count, int exponent) {
    const double rounder = ldexp(3, exponent + SLICE_BITS);
    uint64_t multiples = 0, remains = 0, nans = 0;
    for (size_t k = 0; k < count; k++) {
        const double value = isnan(values[k]) ? 0 : values[k], rounded = value + rounder;
        nans += isnan(values[k]) != 0;
        values[k] = value - (rounded - rounder);
        multiples += bits_of(rounded);
        remains |= bits_of(values[k]);
    }
    s->nans += nans;
    gc_exact_sum_add_scaled(&s->sum, (int64_t)(multiples - count * bits_of(rounder)), exponent);
    return remains << 1 != 0;
}

// Values of like size need a slice or two. What is left of others is added term by term.
GC_INLINE void add_doubles(gc_statistics *s, double *values, size_t count) {
    const double largest = find_range(s, values, count);
    int exponent = 0;
    frexp(largest, &exponent);
    for (int slice = 0; slice < MOST_SLICES && largest < DBL_MAX / 8; slice++) {
        exponent = exponent - SLICE_BITS < GC_LEAST_EXPONENT ? GC_LEAST_EXPONENT : exponent - SLICE_BITS;
        if (!take_slice(s, values, count, exponent)) return;
    }
    for (size_t k = 0; k < count; k++) {
        s->nans += isnan(values[k]) != 0;
        if (isfinite(values[k])) gc_exact_sum_add(&s->sum, values[k]);
    }
}

// --- Narrower floats ---

GC_INLINE uint32_t float_bits_at(const uint8_t *values, size_t k) {
    return (uint32_t)gc_load_bits(values + k * sizeof(float), sizeof(float), false);
}

// Finite floats of like size add up exactly in doubles. False, with nothing done, for any others.
GC_INLINE bool add_like_floats(gc_statistics *s, const uint8_t *values, size_t count) {
    // As integers, the bits of floats of one sign sort by magnitude. Less one, a zero's are the highest.
    uint32_t lowest = UINT32_MAX, highest = 0, below_smallest = UINT32_MAX;
    int32_t highest_signed = INT32_MIN;
    for (size_t k = 0; k < count; k++) {
        const uint32_t bits = float_bits_at(values, k), below = 2 * bits - 1;
        lowest = bits < lowest ? bits : lowest;
        highest = bits > highest ? bits : highest;
        highest_signed = (int32_t)bits > highest_signed ? (int32_t)bits : highest_signed;
        below_smallest = below < below_smallest ? below : below_smallest;
    }
    const float least = gc_f32_from_bits(highest >> 31 ? highest : lowest);
    const float greatest = gc_f32_from_bits(highest_signed < 0 ? lowest : (uint32_t)highest_signed);
    const uint32_t exponents_apart =
        (gc_f32_bits(fmaxf(-least, greatest)) >> 23 & 0xFF) - ((below_smallest + 1) >> 24);
    if (!isfinite(least) || !isfinite(greatest) ||
        exponents_apart > DBL_MANT_DIG - FLT_MANT_DIG - FLOAT_SUM_BITS)
        return false;

    _Static_assert(FLOAT_SUMS << FLOAT_SUM_BITS == BLOCK, "each sum takes its share of a block");
    double sums[FLOAT_SUMS] = {0};
    const size_t whole = count / FLOAT_SUMS * FLOAT_SUMS;
    for (size_t first = 0; first < whole; first += FLOAT_SUMS)
        for (size_t k = 0; k < FLOAT_SUMS; k++)
            sums[k] += gc_f32_from_bits(float_bits_at(values, first + k));
    for (size_t k = 0; k < FLOAT_SUMS && whole; k++)
        gc_exact_sum_add(&s->sum, sums[k]);
    for (size_t k = whole; k < count; k++)
        gc_exact_sum_add(&s->sum, gc_f32_from_bits(float_bits_at(values, k)));
    widen_range(s, least, greatest);
    return true;
}

GC_INLINE void add_floats(gc_statistics *s, const uint8_t *values, size_t count, double *spare) {
    if (add_like_floats(s, values, count)) return;
    for (size_t k = 0; k < count; k++)
        spare[k] = gc_f32_from_bits(float_bits_at(values, k));
    add_doubles(s, spare, count);
}

// --- Floats of 8 and 16 bits ---

GC_INLINE float widened(gc_type type, uint32_t bits) {
    return gc_f32_from_bits(gc_widen_to_f32_bits(type, bits));
}

// As add_like_floats, on the bits as they are. Only bf16 has so many exponents that the smallest value
// matters.
#define DEFINE_ADD_LIKE(name, Unsigned, Signed)                                                              \
    GC_INLINE bool name(gc_statistics *s, const uint8_t *values, size_t count, gc_type type) {               \
        const Unsigned ones = (Unsigned)-1, magnitudes = ones >> 1;                                          \
        Unsigned lowest = ones, highest = 0, below_smallest = ones;                                          \
        Signed lowest_signed = (Signed)magnitudes, highest_signed = (Signed)~magnitudes;                     \
        for (size_t k = 0; k < count; k++) {                                                                 \
            const Unsigned bits = (Unsigned)gc_load_bits(values + k * sizeof ones, sizeof ones, false);      \
            const Unsigned below = (Unsigned)((bits & magnitudes) - 1);                                      \
            lowest = bits < lowest ? bits : lowest;                                                          \
            highest = bits > highest ? bits : highest;                                                       \
            lowest_signed = (Signed)bits < lowest_signed ? (Signed)bits : lowest_signed;                     \
            highest_signed = (Signed)bits > highest_signed ? (Signed)bits : highest_signed;                  \
            below_smallest = below < below_smallest ? below : below_smallest;                                \
        }                                                                                                    \
        const Unsigned least = highest > magnitudes ? highest : lowest;                                      \
        const Unsigned greatest = highest_signed < 0 ? lowest : (Unsigned)highest_signed;                    \
        const int fraction_bits = gc_type_fraction_bits(type);                                               \
        const int unit =                                                                                     \
            type == GC_BF16 ? (int)gc_max((Unsigned)(below_smallest + 1) >> fraction_bits, 1) : 1;           \
        const int top = (int)gc_max(least & magnitudes, greatest & magnitudes) >> fraction_bits;             \
        const bool has_inner_nan =                                                                           \
            gc_float_encoding_of(type) == GC_FNUZ && (Unsigned)lowest_signed == GC_FNUZ_NAN;                 \
        const float ends[] = {widened(type, least), widened(type, greatest)};                                \
        if (!isfinite(ends[0]) || !isfinite(ends[1]) || has_inner_nan ||                                     \
            top - unit + fraction_bits + 1 + BLOCK_BITS > GC_UNIT_SUM_BITS)                                  \
            return false;                                                                                    \
        gc_exact_sum_add_scaled(&s->sum, gc_sum_in_units(values, count * sizeof ones, type, unit),           \
                                unit - gc_exponent_bias(type) - fraction_bits);                              \
        widen_range(s, ends[0], ends[1]);                                                                    \
        return true;                                                                                         \
    }

DEFINE_ADD_LIKE(add_like_bytes, uint8_t, int8_t)
DEFINE_ADD_LIKE(add_like_halves, uint16_t, int16_t)

GC_INLINE void add_short_floats(gc_statistics *s, const uint8_t *values, size_t count, gc_type type,
                                double *spare) {
    const size_t width = gc_is_f8(type) ? 1 : 2;
    if (gc_is_float_with_sign(type) &&
        (width == 1 ? add_like_bytes(s, values, count, type) : add_like_halves(s, values, count, type)))
        return;
    _Alignas(64) uint32_t floats[BLOCK];
    for (size_t k = 0; k < count; k++)
        floats[k] = gc_widen_to_f32_bits(type, (uint32_t)gc_load_bits(values + k * width, width, false));
    add_floats(s, (const uint8_t *)floats, count, spare);
}

// --- Any type ---

// Takes the integers that needed a second double, and returns how many other values there are.
static size_t take_long_numbers(gc_statistics *s, column from, double *others) {
    size_t count = 0;
    for (size_t k = 0; k < from.count; k++) {
        double parts[2];
        memcpy(parts, from.first + k * from.stride, sizeof parts);
        if (parts[1] == 0) {
            others[count++] = parts[0];
            continue;
        }
        widen_range(s, (long double)parts[0] + parts[1], (long double)parts[0] + parts[1]);
        gc_exact_sum_add(&s->sum, parts[0]);
        gc_exact_sum_add(&s->sum, parts[1]);
    }
    return count;
}

GC_INLINE void swap_bytes(uint8_t *values, size_t count, size_t width) {
    for (size_t k = 0; k < count; k++)
        memcpy(values + k * width, &(uint64_t){gc_load_bits(values + k * width, width, true)}, width);
}

// Dense, in the host's byte order, and with a bool as 0 or 1: in the column itself, or else in `spare`.
GC_INLINE const uint8_t *plain_values(const gc_field *item, column from, uint8_t *spare) {
    const size_t width = gc_type_width(item->type);
    if (from.stride == width && !item->big_endian && item->type != GC_BOOL) return from.first;
    gc_copy_strided(spare, from.first, (ptrdiff_t)from.stride, from.count, width);
    if (item->big_endian && width == 2) swap_bytes(spare, from.count, 2);
    if (item->big_endian && width == 4) swap_bytes(spare, from.count, 4);
    if (item->big_endian && width == 8) swap_bytes(spare, from.count, 8);
    if (item->type == GC_BOOL)
        for (size_t k = 0; k < from.count; k++)
            spare[k] = spare[k] != 0;
    return spare;
}

GC_INLINE void add_block(gc_statistics *s, const gc_field *item, column block) {
    _Alignas(64) double doubles[BLOCK];
    _Alignas(64) uint8_t copies[sizeof doubles];
    if (item->type == GC_NUMBER) {
        add_doubles(s, doubles, take_long_numbers(s, block, doubles));
        return;
    }
    const uint8_t *values = plain_values(item, block, copies);
    const bool is_signed = gc_is_signed(item->type);
    switch (item->type) {
    case GC_F64: add_doubles(s, memcpy(doubles, values, block.count * sizeof *doubles), block.count); break;
    case GC_F32: add_floats(s, values, block.count, doubles); break;
    case GC_F8E4M3: add_short_floats(s, values, block.count, GC_F8E4M3, doubles); break;
    case GC_F8E5M2: add_short_floats(s, values, block.count, GC_F8E5M2, doubles); break;
    case GC_F8E4M3FNUZ: add_short_floats(s, values, block.count, GC_F8E4M3FNUZ, doubles); break;
    case GC_F8E5M2FNUZ: add_short_floats(s, values, block.count, GC_F8E5M2FNUZ, doubles); break;
    case GC_F8E8M0: add_short_floats(s, values, block.count, GC_F8E8M0, doubles); break;
    case GC_F16: add_short_floats(s, values, block.count, GC_F16, doubles); break;
    case GC_BF16: add_short_floats(s, values, block.count, GC_BF16, doubles); break;
    case GC_I64:
    case GC_U64: add_integers_8(s, values, block.count, is_signed); break;
    case GC_I32:
    case GC_U32: add_integers_4(s, values, block.count, is_signed); break;
    case GC_I16:
    case GC_U16: add_integers_2(s, values, block.count, is_signed); break;
    default: add_integers_1(s, values, block.count, is_signed); break;
    }
}

#ifdef __x86_64__
#define WITH_AVX2 __attribute__((target("avx2")))
#define WITH_AVX512 __attribute__((target("avx512f,avx512bw,avx512dq,avx512vl")))
#else
#define WITH_AVX2
#define WITH_AVX512
#endif

WITH_AVX2 static void add_block_with_avx2(gc_statistics *s, const gc_field *item, column block) {
    add_block(s, item, block);
}

WITH_AVX512 static void add_block_with_avx512(gc_statistics *s, const gc_field *item, column block) {
    add_block(s, item, block);
}

void gc_statistics_add(gc_statistics *s, gc_isa isa, const gc_field *item, const uint8_t *records,
                       size_t record_size, size_t count) {
    s->count += count;
    for (size_t first = 0; first < count; first += BLOCK) {
        const column block = {records + first * record_size + item->offset, record_size,
                              gc_min(BLOCK, count - first)};
        if (isa == GC_ISA_AVX512)
            add_block_with_avx512(s, item, block);
        else if (isa == GC_ISA_AVX2)
            add_block_with_avx2(s, item, block);
        else
            add_block(s, item, block);
    }
}

void gc_statistics_merge(gc_statistics *s, const gc_statistics *other) {
    s->count += other->count;
    s->nans += other->nans;
    widen_range(s, other->least, other->greatest);
    gc_exact_sum_merge(&s->sum, &other->sum);
}

double gc_statistics_mean(const gc_statistics *s) {
    return isinf(s->least) || isinf(s->greatest) ? (double)(s->least + s->greatest)
                                                 : gc_exact_sum_divide(&s->sum, s->count - s->nans);
}
