#include "base/types.h"

#include "base/bits.h"

#include <float.h>
#include <math.h>
#include <strings.h>

_Static_assert(LDBL_MANT_DIG >= 64, "exact comparisons need a long double that holds any 64-bit integer");

#define TRAITS(type, name, long_name, width, kind, fraction_bits) {name, long_name, width, fraction_bits},
static const struct {
    const char *name, *long_name;
    size_t width;
    int fraction_bits;
} types[] = {GC_TYPES(TRAITS)};

int gc_type_fraction_bits(gc_type type) {
    return types[type].fraction_bits;
}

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
    if (type == GC_BOOL) return bits != 0;
    if (gc_is_signed(type)) return (long double)gc_sign_extend(bits, types[type].width);
    if (!gc_is_float(type)) return (long double)bits;
    if (types[type].width < 8) return gc_f32_from_bits(gc_widen_to_f32_bits(type, (uint32_t)bits));
    double wide;
    memcpy(&wide, &bits, sizeof wide);
    return wide;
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
    const size_t width = types[type].width;
    if (!gc_is_float(type))
        return (value < 0 ? (uint64_t)(int64_t)value : (uint64_t)value) & gc_low_bits(8 * width);
    if (width == 2) return round_to_16_bits(value, types[type].fraction_bits);
    return width == 4 ? gc_f32_bits((float)value)
                      : gc_load_bits((const uint8_t *)&(double){(double)value}, 8, false);
}

void gc_store_bits(uint8_t *bytes, uint64_t bits, size_t width, bool big_endian) {
    if (big_endian) bits = __builtin_bswap64(bits) >> (64 - 8 * width);
    memcpy(bytes, &bits, width);
}
