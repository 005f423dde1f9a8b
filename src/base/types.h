// The scalar types, and their bits. Device code shares the inline parts.
#pragma once
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#if __BYTE_ORDER__ != __ORDER_LITTLE_ENDIAN__
#error "gcompact needs a little-endian host"
#endif

#ifdef __CUDACC__
#define GC_SHARED static inline __host__ __device__
#else
#define GC_SHARED static inline
#endif

typedef enum { GC_SIGNED, GC_UNSIGNED, GC_FLOAT, GC_NO_NUMBER } gc_number_kind;

// How an 8-bit float departs from IEEE 754's pattern, by the suffix of its long name.
typedef enum {
    GC_USUAL,
    GC_FN,   // no infinity; only the highest magnitude is NaN
    GC_FNUZ, // no infinity; the bits of -0 are the one NaN, and the exponent's bias is one more
    GC_FNU,  // only an exponent: no sign, zero or infinity; the highest is NaN
} gc_float_encoding;

// X(type, name, long name, width, kind, bits of a float's fraction, encoding). A bool is true unless zero.
// GC_NUMBER is untyped text: an f64, then if needed a second that holds what rounding took from an integer.
// GC_OPAQUE is bytes that are copied with their record, but can't be tested.
// clang-format off
#define GC_TYPES(X)                                                                  \
    X(GC_I8,         "i8",         "int8",            1, GC_SIGNED,    0,  GC_USUAL) \
    X(GC_I16,        "i16",        "int16",           2, GC_SIGNED,    0,  GC_USUAL) \
    X(GC_I32,        "i32",        "int32",           4, GC_SIGNED,    0,  GC_USUAL) \
    X(GC_I64,        "i64",        "int64",           8, GC_SIGNED,    0,  GC_USUAL) \
    X(GC_U8,         "u8",         "uint8",           1, GC_UNSIGNED,  0,  GC_USUAL) \
    X(GC_U16,        "u16",        "uint16",          2, GC_UNSIGNED,  0,  GC_USUAL) \
    X(GC_U32,        "u32",        "uint32",          4, GC_UNSIGNED,  0,  GC_USUAL) \
    X(GC_U64,        "u64",        "uint64",          8, GC_UNSIGNED,  0,  GC_USUAL) \
    X(GC_F8E4M3,     "f8e4m3",     "float8_e4m3fn",   1, GC_FLOAT,     3,  GC_FN)    \
    X(GC_F8E5M2,     "f8e5m2",     "float8_e5m2",     1, GC_FLOAT,     2,  GC_USUAL) \
    X(GC_F8E4M3FNUZ, "f8e4m3fnuz", "float8_e4m3fnuz", 1, GC_FLOAT,     3,  GC_FNUZ)  \
    X(GC_F8E5M2FNUZ, "f8e5m2fnuz", "float8_e5m2fnuz", 1, GC_FLOAT,     2,  GC_FNUZ)  \
    X(GC_F8E8M0,     "f8e8m0",     "float8_e8m0fnu",  1, GC_FLOAT,     0,  GC_FNU)   \
    X(GC_F16,        "f16",        "float16",         2, GC_FLOAT,     10, GC_USUAL) \
    X(GC_BF16,       "bf16",       "bfloat16",        2, GC_FLOAT,     7,  GC_USUAL) \
    X(GC_F32,        "f32",        "float32",         4, GC_FLOAT,     23, GC_USUAL) \
    X(GC_F64,        "f64",        "float64",         8, GC_FLOAT,     52, GC_USUAL) \
    X(GC_BOOL,       "bool",       "bool",            1, GC_UNSIGNED,  0,  GC_USUAL) \
    X(GC_NUMBER,     "text",       "text",            8, GC_FLOAT,     52, GC_USUAL) \
    X(GC_OPAQUE,     "other",      "other",           1, GC_NO_NUMBER, 0,  GC_USUAL)
// clang-format on

#define GC_TYPE_ENUMERATOR(type, ...) type,
typedef enum { GC_TYPES(GC_TYPE_ENUMERATOR) } gc_type;

// The types of plain numbers, for loops.
#define GC_SCALAR_TYPES                                                                                      \
    {                                                                                                        \
        GC_I8, GC_I16, GC_I32, GC_I64, GC_U8, GC_U16, GC_U32, GC_U64, GC_F8E4M3, GC_F8E5M2, GC_F8E4M3FNUZ,   \
            GC_F8E5M2FNUZ, GC_F8E8M0, GC_F16, GC_BF16, GC_F32, GC_F64                                        \
    }

// Device code can't read a host's table, so each kind is a set of bits.
#define GC_BIT_IF_SIGNED(type, name, long_name, width, kind, ...) | (uint32_t)((kind) == GC_SIGNED) << (type)
#define GC_BIT_IF_FLOAT(type, name, long_name, width, kind, ...) | (uint32_t)((kind) == GC_FLOAT) << (type)

GC_SHARED bool gc_is_signed(gc_type type) {
    return (0 GC_TYPES(GC_BIT_IF_SIGNED)) >> type & 1;
}

GC_SHARED bool gc_is_float(gc_type type) {
    return (0 GC_TYPES(GC_BIT_IF_FLOAT)) >> type & 1;
}

#define GC_BIT_IF_BYTE(type, name, long_name, width, ...) | (uint32_t)((width) == 1) << (type)
#define GC_FRACTION_IF(type, name, long_name, width, kind, fraction, ...)                                    \
    | (wanted == (type) ? (fraction) : 0)
#define GC_ENCODING_BITS(type, name, long_name, width, kind, fraction, encoding)                             \
    | (uint64_t)(encoding) << 2 * (type)

GC_SHARED bool gc_is_f8(gc_type type) {
    return gc_is_float(type) && (0 GC_TYPES(GC_BIT_IF_BYTE)) >> type & 1;
}

GC_SHARED int gc_type_fraction_bits(gc_type wanted) {
    return 0 GC_TYPES(GC_FRACTION_IF);
}

GC_SHARED gc_float_encoding gc_float_encoding_of(gc_type type) {
    return (gc_float_encoding)((0 GC_TYPES(GC_ENCODING_BITS)) >> 2 * type & 3);
}

GC_SHARED bool gc_is_float_with_sign(gc_type type) {
    return gc_is_float(type) && gc_float_encoding_of(type) != GC_FNU;
}

// Of the exponent of a float of 8 or 16 bits.
GC_SHARED int gc_exponent_bias(gc_type type) {
    const uint64_t top_bit = gc_is_f8(type) ? 0x80 : 0x8000;
    return (int)(top_bit >> gc_is_float_with_sign(type) >> gc_type_fraction_bits(type)) -
           (gc_float_encoding_of(type) != GC_FNUZ);
}

enum { GC_FNUZ_NAN = 0x80, GC_F32_NAN = 0x7FC00000 };

GC_SHARED int64_t gc_sign_extend(uint64_t bits, size_t width) {
    return (int64_t)(bits << (64 - 8 * width)) >> (64 - 8 * width);
}

GC_SHARED float gc_f32_from_bits(uint32_t bits) {
    float value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

GC_SHARED uint32_t gc_f32_bits(float value) {
    uint32_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

// Free of branches and of subnormal operands, so that it vectorises and runs at one speed.
GC_SHARED uint32_t gc_f16_to_f32_bits(uint32_t half) {
    const uint32_t magnitude = half & 0x7FFF;
    const uint32_t subnormal = gc_f32_bits((float)(int32_t)magnitude * 0x1p-24F);
    const uint32_t normal = (magnitude << 13) + (magnitude >= 0x7C00 ? 224U << 23 : 112U << 23);
    return (half & 0x8000) << 16 | (magnitude < 0x400 ? subnormal : normal);
}

// Likewise, where the type is known to the compiler.
GC_SHARED uint32_t gc_f8_to_f32_bits(gc_type type, uint32_t byte) {
    const gc_float_encoding encoding = gc_float_encoding_of(type);
    if (encoding == GC_USUAL) return gc_f16_to_f32_bits(byte << 8);
    if (encoding == GC_FNU) return byte << 23 | (byte == 0 || byte == 0xFF ? 1U << 22 : 0);
    const int fraction_bits = gc_type_fraction_bits(type);
    const uint32_t magnitude = byte & 0x7F, rebias = (uint32_t)(127 - gc_exponent_bias(type));
    const float least = gc_f32_from_bits((rebias + 1 - (uint32_t)fraction_bits) << 23);
    const uint32_t subnormal = gc_f32_bits((float)(int32_t)magnitude * least);
    const uint32_t normal = (magnitude << (23 - fraction_bits)) + (rebias << 23);
    const bool is_nan = encoding == GC_FNUZ ? byte == GC_FNUZ_NAN : magnitude == 0x7F;
    return (byte & 0x80) << 24 | (is_nan ? (uint32_t)GC_F32_NAN : 0) |
           (magnitude >> fraction_bits ? normal : subnormal);
}

// For a float of up to 32 bits. This is the one place that knows how each is widened.
GC_SHARED uint32_t gc_widen_to_f32_bits(gc_type type, uint32_t bits) {
    if (gc_is_f8(type)) return gc_f8_to_f32_bits(type, bits);
    return type == GC_F16 ? gc_f16_to_f32_bits(bits) : type == GC_BF16 ? bits << 16 : bits;
}

static inline uint64_t gc_load_bits(const uint8_t *bytes, size_t width, bool big_endian) {
    uint16_t two;
    uint32_t four;
    uint64_t eight;
    switch (width) {
    case 1: return *bytes;
    case 2: memcpy(&two, bytes, 2); return big_endian ? __builtin_bswap16(two) : two;
    case 4: memcpy(&four, bytes, 4); return big_endian ? __builtin_bswap32(four) : four;
    default: memcpy(&eight, bytes, 8); return big_endian ? __builtin_bswap64(eight) : eight;
    }
}

#ifndef __CUDACC__
size_t gc_type_width(gc_type type);
const char *gc_type_name(gc_type type);
bool gc_type_find(const char *name, size_t length, gc_type *type);

// A long double holds every value of every type exactly.
long double gc_value_of(gc_type type, uint64_t bits);
// Rounds to nearest for a float type, which gives NaN for an infinity or a sign that it lacks. An integer
// type must hold the value.
uint64_t gc_bits_of(gc_type type, long double value);
void gc_store_bits(uint8_t *bytes, uint64_t bits, size_t width, bool big_endian);
#endif
