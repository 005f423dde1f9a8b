// Values are taken a block at a time, as doubles, in loops that the compiler vectorises.
#include "format/statistics.h"

#include "base/bits.h"

#include <float.h>

enum {
    BLOCK = 2048,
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

// --- Any type to doubles ---

GC_INLINE double as_double(gc_type type, uint64_t bits, size_t width) {
    double value;
    switch (type) {
    case GC_F64: memcpy(&value, &bits, sizeof value); return value;
    case GC_F16: return gc_f32_from_bits(gc_f16_to_f32_bits((uint32_t)bits));
    case GC_BF16:
    case GC_F32: return gc_f32_from_bits((uint32_t)bits << (32 - 8 * width));
    case GC_BOOL: return bits != 0;
    default:
        return gc_is_signed(type) ? (double)(int32_t)gc_sign_extend(bits, width) : (double)(uint32_t)bits;
    }
}

GC_INLINE void load_as(double *restrict values, column from, gc_type type, size_t width, bool big_endian) {
    if (from.stride == width && !big_endian)
        for (size_t k = 0; k < from.count; k++)
            values[k] = as_double(type, gc_load_bits(from.first + k * width, width, false), width);
    else
        for (size_t k = 0; k < from.count; k++)
            values[k] = as_double(type, gc_load_bits(from.first + k * from.stride, width, big_endian), width);
}

GC_INLINE void load(double *values, column from, gc_type type, bool big_endian) {
    switch (type) {
    case GC_BOOL: load_as(values, from, GC_BOOL, 1, false); break;
    case GC_I8: load_as(values, from, GC_I8, 1, false); break;
    case GC_U8: load_as(values, from, GC_U8, 1, false); break;
    case GC_I16: load_as(values, from, GC_I16, 2, big_endian); break;
    case GC_U16: load_as(values, from, GC_U16, 2, big_endian); break;
    case GC_F16: load_as(values, from, GC_F16, 2, big_endian); break;
    case GC_BF16: load_as(values, from, GC_BF16, 2, big_endian); break;
    case GC_I32: load_as(values, from, GC_I32, 4, big_endian); break;
    case GC_U32: load_as(values, from, GC_U32, 4, big_endian); break;
    case GC_F32: load_as(values, from, GC_F32, 4, big_endian); break;
    default: load_as(values, from, GC_F64, 8, big_endian); break;
    }
}

// --- Doubles ---

// Returns the largest magnitude. The compiler won't reorder a minimum of floats, so each lane has its own.
GC_INLINE double find_range(gc_statistics *s, double *values, size_t count) {
    double least[LANES], greatest[LANES];
    for (size_t lane = 0; lane < LANES; lane++)
        greatest[lane] = -(least[lane] = INFINITY);
    for (size_t k = count; k < gc_round_up(count, ROWS * LANES); k++)
        values[k] = NAN;
    for (size_t first = 0; first < count; first += ROWS * LANES)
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

// --- What a double can't hold ---

static void add_wide_integers(gc_statistics *s, column from, bool is_signed, bool big_endian) {
    // With this added, unsigned order is the values' order.
    const uint64_t bias = (uint64_t)is_signed << 63;
    uint64_t least = UINT64_MAX, greatest = 0;
    __int128 sum = -(__int128)bias * (__int128)from.count;
    for (size_t k = 0; k < from.count; k++) {
        const uint64_t biased = gc_load_bits(from.first + k * from.stride, 8, big_endian) + bias;
        least = gc_min(least, biased);
        greatest = gc_max(greatest, biased);
        sum += biased;
    }
    widen_range(s, (long double)least - bias, (long double)greatest - bias);
    gc_exact_sum_add_scaled(&s->sum, (uint32_t)sum, 0);
    gc_exact_sum_add_scaled(&s->sum, (int64_t)(sum >> 32), 32);
}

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

GC_INLINE void add_block(gc_statistics *s, const gc_field *item, column block) {
    _Alignas(64) double values[BLOCK];
    size_t count = block.count;
    if (item->type == GC_NUMBER)
        count = take_long_numbers(s, block, values);
    else
        load(values, block, item->type, item->big_endian);
    add_doubles(s, values, count);
}

#ifdef __x86_64__
__attribute__((target("avx2")))
#endif
static void
add_block_with_avx2(gc_statistics *s, const gc_field *item, column block) {
    add_block(s, item, block);
}

void gc_statistics_add(gc_statistics *s, gc_isa isa, const gc_field *item, const uint8_t *records,
                       size_t record_size, size_t count) {
    s->count += count;
    for (size_t first = 0; first < count; first += BLOCK) {
        const column block = {records + first * record_size + item->offset, record_size,
                              gc_min(BLOCK, count - first)};
        if (item->type == GC_I64 || item->type == GC_U64)
            add_wide_integers(s, block, item->type == GC_I64, item->big_endian);
        else if (isa == GC_ISA_AVX2 || isa == GC_ISA_AVX512)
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
