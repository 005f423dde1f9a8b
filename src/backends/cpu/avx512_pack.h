// The packing loop of both AVX-512 files, which first define compress() for the widths that they can do.
// Compressing into a register and then storing is many times faster on Zen 4 than compressing to memory.
#pragma once
#include "backends/cpu/kernels.h"

#include <immintrin.h>

// Stores that straddle two lines stall unless both are in the first-level cache already.
enum { PREFETCH_BYTES = 1024 };

GC_INLINE __m512i compress(__m512i elements, uint64_t flags, size_t width);

GC_INLINE uint8_t *pack_any(const uint8_t *elements, const uint64_t *flags, size_t words, uint8_t *out,
                            size_t width) {
    const size_t lanes = 64 / width;
    for (size_t word = 0; word < words; word++) {
        const uint64_t all_flags = flags[word];
#pragma GCC unroll 8
        for (size_t k = 0; k < 64; k += lanes, elements += 64) {
            const uint64_t lane_flags = all_flags >> k & gc_low_bits(lanes);
            __builtin_prefetch(out + PREFETCH_BYTES, 1);
            _mm512_storeu_si512(out, compress(_mm512_loadu_si512(elements), lane_flags, width));
            out += gc_popcount(lane_flags) * width;
        }
    }
    return out;
}
