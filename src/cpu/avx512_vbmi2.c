// VBMI2 (Ice Lake, Zen 4 and later) compresses narrow elements too.
#include "cpu/avx512_pack.h"

GC_INLINE __m512i compress(__m512i elements, uint64_t flags, size_t width) {
    return width == 1 ? _mm512_mask_compress_epi8(elements, flags, elements)
                      : _mm512_mask_compress_epi16(elements, (__mmask32)flags, elements);
}

GC_PACK_FOR(1)
GC_PACK_FOR(2)

void gc_install_avx512_vbmi2(gc_cpu_kernels *kernels) {
    kernels->pack[0] = pack_1;
    kernels->pack[1] = pack_2;
}
