#include "base/types.h"

#include "base/bits.h"

#include <float.h>
#include <math.h>
#include <strings.h>

_Static_assert(LDBL_MANT_DIG >= 64, "exact comparisons need a long double that holds any 64-bit integer");

static const struct {
    const char *name, *long_name;
    size_t width;
} types[] = {
    [GC_I8] = {"i8", "int8", 1},         [GC_I16] = {"i16", "int16", 2},
    [GC_I32] = {"i32", "int32", 4},      [GC_I64] = {"i64", "int64", 8},
    [GC_U8] = {"u8", "uint8", 1},        [GC_U16] = {"u16", "uint16", 2},
    [GC_U32] = {"u32", "uint32", 4},     [GC_U64] = {"u64", "uint64", 8},
    [GC_F16] = {"f16", "float16", 2},    [GC_BF16] = {"bf16", "bfloat16", 2},
    [GC_F32] = {"f32", "float32", 4},    [GC_F64] = {"f64", "float64", 8},
    [GC_BOOL] = {"bool", "bool", 1},     [GC_NUMBER] = {"text", "text", 8},
    [GC_OPAQUE] = {"other", "other", 1},
};

size_t gc_type_width(gc_type type) {
    return types[type].width;
}

const char *gc_type_name(gc_type type) {
    return types[type].name;
}

static bool spells(const char *text, size_t length, const char *word) {
    return strlen(word) == length && strncasecmp(text, word, length) == 0;
}

bool gc_type_find(const char *name, size_t length, gc_type *type) {
    for (*type = 0; *type < GC_LENGTH(types); ++*type) {
        if (*type == GC_NUMBER || *type == GC_OPAQUE) continue; // users can't ask for these
        if (spells(name, length, types[*type].name) || spells(name, length, types[*type].long_name))
            return true;
    }
    return false;
}

long double gc_value_of(gc_type type, uint64_t bits) {
    double wide;
    switch (type) {
    case GC_F16: return gc_f32_from_bits(gc_f16_to_f32_bits((uint32_t)bits));
    case GC_BF16: return gc_f32_from_bits((uint32_t)bits << 16);
    case GC_F32: return gc_f32_from_bits((uint32_t)bits);
    case GC_F64:
    case GC_NUMBER: memcpy(&wide, &bits, sizeof wide); return wide;
    case GC_BOOL: return bits != 0;
    default:
        return gc_is_signed(type) ? (long double)gc_sign_extend(bits, types[type].width) : (long double)bits;
    }
}

static uint64_t round_to_16_bits(long double value, int fraction_bits) {
    const uint64_t sign = signbit(value) ? 0x8000 : 0;
    const uint64_t infinity = 0x7FFF & ~gc_low_bits((size_t)fraction_bits);
    if (isnan(value)) return infinity | 1U << (fraction_bits - 1);
    if (isinf(value) || value == 0) return sign | (value == 0 ? 0 : infinity);
    const int least_exponent = 2 - (1 << (14 - fraction_bits));
    const int exponent = ilogbl(value) < least_exponent ? least_exponent : ilogbl(value);
    // The leading one, and any carry from rounding, add themselves to the exponent field.
    const uint64_t significand = (uint64_t)rintl(ldexpl(fabsl(value), fraction_bits - exponent));
    return sign | gc_min(((uint64_t)(exponent - least_exponent) << fraction_bits) + significand, infinity);
}

uint64_t gc_bits_of(gc_type type, long double value) {
    switch (type) {
    case GC_F16: return round_to_16_bits(value, 10);
    case GC_BF16: return round_to_16_bits(value, 7);
    case GC_F32: return gc_f32_bits((float)value);
    case GC_F64:
    case GC_NUMBER: return gc_load_bits((const uint8_t *)&(double){(double)value}, 8, false);
    default:
        return (value < 0 ? (uint64_t)(int64_t)value : (uint64_t)value) & gc_low_bits(8 * types[type].width);
    }
}

void gc_store_bits(uint8_t *bytes, uint64_t bits, size_t width, bool big_endian) {
    if (big_endian) bits = __builtin_bswap64(bits) >> (64 - 8 * width);
    memcpy(bytes, &bits, width);
}
