// AVX-512 F, BW, DQ and VL. These compress only wide elements; narrow ones keep the AVX2 kernels unless
// the processor has VBMI2.
#include "backends/cpu/avx512_pack.h"
#include "backends/cpu/interpreter.h"

GC_INLINE __m512i broadcast(uint64_t value, size_t width) {
    return _mm512_set1_epi64((long long)gc_repeated(value, width));
}

GC_INLINE uint64_t test_keys(__m512i key, __m512i flip, __m512i low, __m512i span, size_t width) {
    switch (width) {
    case 1: // the shuffle gives zero for a negative key, and else any byte of `flip`
        return _mm512_cmple_epu8_mask(_mm512_sub_epi8(key ^ flip ^ _mm512_shuffle_epi8(flip, key), low),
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

GC_INLINE void select_any(gc_range range, const uint8_t *elements, size_t words, uint64_t *flags,
                          size_t width) {
    const __m512i keep = broadcast(range.keep, width), flip = broadcast(range.flip, width);
    const __m512i low = broadcast(range.low, width), span = broadcast(range.span, width);
    const __m512i order = _mm512_broadcast_i32x4(_mm_set_epi64x(0x0F0E0D0C0B0A0908, 0x0706050403020100)) ^
                          broadcast(range.big_endian ? width - 1 : 0, 1);
    for (size_t word = 0; word < words; word++) {
        uint64_t found = 0;
#pragma GCC unroll 8
        for (size_t k = 0; k < 64; k += 64 / width, elements += 64) {
            const __m512i bits = _mm512_loadu_si512(elements);
            found |= test_keys((width > 1 ? _mm512_shuffle_epi8(bits, order) : bits) & keep, flip, low, span,
                               width)
                     << k;
            if (width == 1 && range.inverts_nan)
                found ^= _mm512_cmpeq_epi8_mask(bits, broadcast(GC_FNUZ_NAN, 1));
        }
        flags[word] = found;
    }
}

GC_INLINE __m512i compress(__m512i elements, uint64_t flags, size_t width) {
    return width == 4 ? _mm512_mask_compress_epi32(elements, (__mmask16)flags, elements)
                      : _mm512_mask_compress_epi64(elements, (__mmask8)flags, elements);
}

GC_SELECT_FOR(1)
GC_SELECT_FOR(2)
GC_SELECT_FOR(4)
GC_SELECT_FOR(8)
GC_PACK_FOR(4)
GC_PACK_FOR(8)

void gc_install_avx512(gc_cpu_kernels *kernels) {
    *kernels = (gc_cpu_kernels){{select_1, select_2, select_4, select_8},
                                {kernels->pack[0], kernels->pack[1], pack_4, pack_8},
                                interpret,
                                count_flags};
}
