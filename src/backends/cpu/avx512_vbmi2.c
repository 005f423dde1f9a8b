// VBMI2 (Ice Lake, Zen 4 and later) compresses narrow elements too. Those CPUs also count bits in vectors.
#include "backends/cpu/avx512_lanes.h"

GC_INLINE __m512i compress(__m512i elements, uint64_t flags, size_t width) {
    return width == 1 ? _mm512_mask_compress_epi8(elements, flags, elements)
                      : _mm512_mask_compress_epi16(elements, (__mmask32)flags, elements);
}

GC_PACK_FOR(1)
GC_PACK_FOR(2)

static size_t count_flags(const uint64_t *flags, size_t words) {
    __m512i counts = _mm512_setzero_si512();
    for (size_t word = 0; word < words; word += 8) {
        const __mmask8 lanes = (__mmask8)gc_low_bits(gc_min(words - word, 8));
        counts = _mm512_add_epi64(counts, _mm512_popcnt_epi64(_mm512_maskz_loadu_epi64(lanes, flags + word)));
    }
    return (size_t)_mm512_reduce_add_epi64(counts);
}

void gc_install_avx512_vbmi2(gc_cpu_kernels *kernels) {
    kernels->pack[0] = pack_1;
    kernels->pack[1] = pack_2;
    kernels->filter[0] = filter_1;
    kernels->filter[1] = filter_2;
    kernels->count_flags = count_flags;
}
