// The two things that the SIMD path needs from an instruction set: masks of 32 bytes, and the value of up to
// 15 digits.
#pragma once
#include "base/bits.h"

// Digits are picked from 16 bytes by a shuffle that puts the last in lane 15 and steps over the point.
typedef int8_t gc_lanes __attribute__((vector_size(16)));

GC_INLINE gc_lanes gc_digit_places(size_t count, size_t before_point) {
    const gc_lanes places =
        (gc_lanes){-16, -15, -14, -13, -12, -11, -10, -9, -8, -7, -6, -5, -4, -3, -2, -1} + (int8_t)count;
    return places - (places >= (int8_t)before_point);
}

#if defined(__x86_64__)
#include <immintrin.h>

typedef __m256i gc_window;

GC_INLINE gc_window gc_load_window(const char *at) {
    return _mm256_loadu_si256((const void *)at);
}

GC_INLINE uint32_t gc_bytes_equal(gc_window window, char byte) {
    return (uint32_t)_mm256_movemask_epi8(_mm256_cmpeq_epi8(window, _mm256_set1_epi8(byte)));
}

GC_INLINE uint32_t gc_line_ends(gc_window window) {
    return (uint32_t)_mm256_movemask_epi8(_mm256_cmpeq_epi8(window, _mm256_set1_epi8('\n')) |
                                          _mm256_cmpeq_epi8(window, _mm256_set1_epi8('\r')));
}

// As signed bytes, so those past ASCII are below everything.
GC_INLINE uint32_t gc_bytes_above(gc_window window, char byte) {
    return (uint32_t)_mm256_movemask_epi8(_mm256_cmpgt_epi8(window, _mm256_set1_epi8(byte)));
}

// The addition moves the digits to the bottom of the signed range.
GC_INLINE uint32_t gc_non_digits(gc_window window) {
    return gc_bytes_above(_mm256_add_epi8(window, _mm256_set1_epi8(128 - '0')), INT8_MIN + 9);
}

GC_INLINE uint64_t gc_digits_value(const char *at, gc_lanes places) {
    const __m128i digits = _mm_shuffle_epi8(
        _mm_sub_epi8(_mm_loadu_si128((const void *)at), _mm_set1_epi8('0')), (__m128i)places);
    const __m128i twos = _mm_maddubs_epi16(digits, _mm_set1_epi16(1 << 8 | 10));
    const __m128i fours = _mm_madd_epi16(twos, _mm_set1_epi32(1 << 16 | 100));
    const uint64_t eights = (uint64_t)_mm_cvtsi128_si64(
        _mm_madd_epi16(_mm_packus_epi32(fours, fours), _mm_set1_epi32(1 << 16 | 10000)));
    return (eights & UINT32_MAX) * 100000000 + (eights >> 32);
}

#else
#include <arm_neon.h>

typedef int8x16x2_t gc_window;

GC_INLINE gc_window gc_load_window(const char *at) {
    return (gc_window){{vld1q_s8((const int8_t *)at), vld1q_s8((const int8_t *)at + 16)}};
}

GC_INLINE uint32_t gc_lane_bits(uint8x16_t low, uint8x16_t high) {
    const uint8x16_t weights = (uint8x16_t)vdupq_n_u64(0x8040201008040201);
    const uint8x16_t pairs = vpaddq_u8(low & weights, high & weights), fours = vpaddq_u8(pairs, pairs);
    return vgetq_lane_u32((uint32x4_t)vpaddq_u8(fours, fours), 0);
}

GC_INLINE uint32_t gc_bytes_equal(gc_window window, char byte) {
    const int8x16_t wanted = vdupq_n_s8((int8_t)byte);
    return gc_lane_bits(vceqq_s8(window.val[0], wanted), vceqq_s8(window.val[1], wanted));
}

GC_INLINE uint32_t gc_line_ends(gc_window window) {
    return gc_lane_bits((uint8x16_t)((window.val[0] == '\n') | (window.val[0] == '\r')),
                        (uint8x16_t)((window.val[1] == '\n') | (window.val[1] == '\r')));
}

GC_INLINE uint32_t gc_bytes_above(gc_window window, char byte) {
    const int8x16_t bound = vdupq_n_s8((int8_t)byte);
    return gc_lane_bits(vcgtq_s8(window.val[0], bound), vcgtq_s8(window.val[1], bound));
}

GC_INLINE uint32_t gc_non_digits(gc_window window) {
    return gc_lane_bits((uint8x16_t)((uint8x16_t)window.val[0] - '0' > 9),
                        (uint8x16_t)((uint8x16_t)window.val[1] - '0' > 9));
}

GC_INLINE uint64_t gc_digits_value(const char *at, gc_lanes places) {
    const uint8x16_t digits = vqtbl1q_u8(vld1q_u8((const uint8_t *)at) - vdupq_n_u8('0'), (uint8x16_t)places);
    const uint16x8_t twos = vpaddlq_u8(digits * (uint8x16_t)vdupq_n_u16(1 << 8 | 10));
    const uint32x4_t fours = vpaddlq_u16(twos * (uint16x8_t)vdupq_n_u32(1 << 16 | 100));
    const uint64x2_t eights = vpaddlq_u32(fours * (uint32x4_t){10000, 1, 10000, 1});
    return eights[0] * 100000000 + eights[1];
}
#endif
