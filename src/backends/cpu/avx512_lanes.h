// What both AVX-512 files share. Each defines compress() for the widths that it can do.
#pragma once
#include "backends/cpu/loops.h"

#include <immintrin.h>

GC_INLINE __m512i compress(__m512i elements, uint64_t flags, size_t width);

GC_INLINE __m512i broadcast(uint64_t value, size_t width) {
    return _mm512_set1_epi64((long long)gc_repeated(value, width));
}

GC_INLINE uint64_t test_keys(__m512i key, __m512i flip, __m512i low, __m512i span, size_t width) {
    switch (width) {
    case 1: // the shuffle gives zero for a negative key, and else any byte of `flip`
        return _mm512_cmple_epu8_mask(_mm512_sub_epi8(key ^ (flip & ~_mm512_shuffle_epi8(flip, key)), low),
                                      span);
    case 2:
        return _mm512_cmple_epu16_mask(_mm512_sub_epi16(key ^ (_mm512_srai_epi16(key, 15) & flip), low),
                                       span);
    case 4:
        return _mm512_cmple_epu32_mask(_mm512_sub_epi32(key ^ (_mm512_srai_epi32(key, 31) & flip), low),
                                       span);
    default:
        return _mm512_cmple_epu64_mask(_mm512_sub_epi64(key ^ (_mm512_srai_epi64(key, 63) & flip), low),
                                       span);
    }
}

GC_INLINE size_t lanes_of(size_t width) {
    return 64 / width;
}

GC_INLINE uint64_t test_lanes(gc_range range, const uint8_t *keys, size_t width) {
    const __m512i bits = _mm512_loadu_si512(keys);
    const __m512i order = _mm512_broadcast_i32x4(_mm_set_epi64x(0x0F0E0D0C0B0A0908, 0x0706050403020100)) ^
                          broadcast(width - 1, 1);
    const __m512i key = (width > 1 && range.big_endian ? _mm512_shuffle_epi8(bits, order) : bits) &
                        broadcast(range.keep, width);
    const uint64_t found = test_keys(key, broadcast(range.flip, width), broadcast(range.low, width),
                                     broadcast(range.span, width), width);
    return width == 1 && range.inverts_nan ? found ^ _mm512_cmpeq_epi8_mask(bits, broadcast(GC_FNUZ_NAN, 1))
                                           : found;
}

// Compressing into a register and then storing is many times faster on Zen 4 than compressing to memory.
GC_INLINE uint8_t *pack_lanes(const uint8_t *elements, uint64_t flags, uint8_t *out, size_t width) {
    _mm512_storeu_si512(out, compress(_mm512_loadu_si512(elements), flags, width));
    return out + gc_popcount(flags) * width;
}
