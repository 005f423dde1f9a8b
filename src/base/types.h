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

typedef enum {
    GC_I8,
    GC_I16,
    GC_I32,
    GC_I64,
    GC_U8,
    GC_U16,
    GC_U32,
    GC_U64,
    GC_F16,
    GC_BF16,
    GC_F32,
    GC_F64,
    GC_BOOL,   // one byte, true unless zero
    GC_NUMBER, // untyped text: an f64, then if needed a second that holds what rounding took from an integer
    GC_OPAQUE, // bytes that are copied with their record, but can't be tested
} gc_type;

// The types of plain numbers, for loops.
#define GC_SCALAR_TYPES                                                                                      \
    { GC_I8, GC_I16, GC_I32, GC_I64, GC_U8, GC_U16, GC_U32, GC_U64, GC_F16, GC_BF16, GC_F32, GC_F64 }

GC_SHARED bool gc_is_signed(gc_type type) {
    return type == GC_I8 || type == GC_I16 || type == GC_I32 || type == GC_I64;
}

GC_SHARED bool gc_is_float(gc_type type) {
    return type == GC_F16 || type == GC_BF16 || type == GC_F32 || type == GC_F64 || type == GC_NUMBER;
}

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
// Rounds to nearest for a float type; an integer type must hold the value.
uint64_t gc_bits_of(gc_type type, long double value);
void gc_store_bits(uint8_t *bytes, uint64_t bits, size_t width, bool big_endian);
#endif
