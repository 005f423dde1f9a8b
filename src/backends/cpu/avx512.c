// AVX-512 F, BW, DQ and VL. These compress only wide elements; narrow ones keep the AVX2 kernels unless
// the processor has VBMI2.
#include "backends/cpu/avx512_lanes.h"
#include "backends/cpu/interpreter.h"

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
                                {kernels->filter[0], kernels->filter[1], filter_4, filter_8},
                                interpret,
                                count_flags};
}
