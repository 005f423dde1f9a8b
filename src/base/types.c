#include "base/types.h"

#include "base/bits.h"

#include <float.h>
#include <math.h>
#include <strings.h>

_Static_assert(LDBL_MANT_DIG >= 64, "exact comparisons need a long double that holds any 64-bit integer");

#define TRAITS(type, name, long_name, width, ...) {name, long_name, width},
static const struct {
    const char *name, *long_name;
    size_t width;
} types[] = {GC_TYPES(TRAITS)};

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

static uint64_t round_to_power_of_two(long double value) {
    if (!(value > 0 && value < 0x1.8p127L)) return 0xFF;
    const int exponent = ilogbl(fmaxl(value, 0x1p-127L));
    return (uint64_t)(exponent + 127) + (value >= ldexpl(1.5L, exponent));
}

// For a float of 8 or 16 bits that has a sign.
static uint64_t round_to_short_float(gc_type type, long double value) {
    const int fraction_bits = gc_type_fraction_bits(type), least_exponent = 1 - gc_exponent_bias(type);
    const gc_float_encoding encoding = gc_float_encoding_of(type);
    const uint64_t magnitudes = gc_low_bits(8 * types[type].width - 1);
    const uint64_t overflow = encoding == GC_USUAL ? magnitudes & ~gc_low_bits((size_t)fraction_bits)
                              : encoding == GC_FN  ? magnitudes
                                                   : GC_FNUZ_NAN;
    if (isnan(value)) return encoding == GC_USUAL ? overflow | UINT64_C(1) << fraction_bits >> 1 : overflow;
    uint64_t magnitude = overflow;
    if (!isinf(value)) {
        const int exponent = value == 0 || ilogbl(value) < least_exponent ? least_exponent : ilogbl(value);
        // The leading one, and any carry from rounding, add themselves to the exponent field.
        const uint64_t significand = (uint64_t)rintl(ldexpl(fabsl(value), fraction_bits - exponent));
        magnitude = gc_min(((uint64_t)(exponent - least_exponent) << fraction_bits) + significand, overflow);
    }
    return signbit(value) && (magnitude || encoding != GC_FNUZ) ? magnitude | (magnitudes + 1) : magnitude;
}

uint64_t gc_bits_of(gc_type type, long double value) {
    const size_t width = types[type].width;
    if (!gc_is_float(type))
        return (value < 0 ? (uint64_t)(int64_t)value : (uint64_t)value) & gc_low_bits(8 * width);
    if (gc_float_encoding_of(type) == GC_FNU) return round_to_power_of_two(value);
    if (width <= 2) return round_to_short_float(type, value);
    return width == 4 ? gc_f32_bits((float)value)
                      : gc_load_bits((const uint8_t *)&(double){(double)value}, 8, false);
}

void gc_store_bits(uint8_t *bytes, uint64_t bits, size_t width, bool big_endian) {
    if (big_endian) bits = __builtin_bswap64(bits) >> (64 - 8 * width);
    memcpy(bytes, &bits, width);
}
