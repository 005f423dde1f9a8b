// AVX2 has no compress instruction, so packing looks up a shuffle for every eight flags.
#include "backends/cpu/interpreter.h"
#include "backends/cpu/loops.h"
#include "backends/cpu/shuffles.h"

#include <immintrin.h>

GC_INLINE __m256i broadcast(uint64_t value, size_t width) {
    return _mm256_set1_epi64x((long long)gc_repeated(value, width));
}

GC_INLINE __m256i greater(__m256i a, __m256i b, size_t width) {
    return width == 1   ? _mm256_cmpgt_epi8(a, b)
           : width == 2 ? _mm256_cmpgt_epi16(a, b)
           : width == 4 ? _mm256_cmpgt_epi32(a, b)
                        : _mm256_cmpgt_epi64(a, b);
}

GC_INLINE __m256i subtract(__m256i a, __m256i b, size_t width) {
    return width == 1   ? _mm256_sub_epi8(a, b)
           : width == 2 ? _mm256_sub_epi16(a, b)
           : width == 4 ? _mm256_sub_epi32(a, b)
                        : _mm256_sub_epi64(a, b);
}

GC_INLINE uint64_t lane_bits(__m256i lanes, size_t width) {
    switch (width) {
    case 1: return (uint32_t)_mm256_movemask_epi8(lanes);
    case 2:
        return (uint32_t)_mm_movemask_epi8(
            _mm_packs_epi16(_mm256_castsi256_si128(lanes), _mm256_extracti128_si256(lanes, 1)));
    case 4: return (uint32_t)_mm256_movemask_ps(_mm256_castsi256_ps(lanes));
    default: return (uint32_t)_mm256_movemask_pd(_mm256_castsi256_pd(lanes));
    }
}

GC_INLINE size_t lanes_of(size_t width) {
    return 32 / width;
}

GC_INLINE uint64_t test_lanes(gc_range range, const uint8_t *keys, size_t width) {
    const __m256i bits = _mm256_loadu_si256((const void *)keys);
    const __m256i order =
        _mm256_broadcastsi128_si256(_mm_set_epi64x(0x0F0E0D0C0B0A0908, 0x0706050403020100)) ^
        broadcast(width - 1, 1);
    __m256i key = (width > 1 && range.big_endian ? _mm256_shuffle_epi8(bits, order) : bits) &
                  broadcast(range.keep, width);
    key ^= greater(_mm256_setzero_si256(), key, width) & broadcast(range.flip, width);
    // Only signed compares exist; flipping both sides' signs makes them unsigned.
    const uint64_t sign = UINT64_C(1) << (8 * width - 1);
    __m256i inside = greater(broadcast((range.span + 1) ^ sign, width),
                             subtract(key, broadcast(range.low ^ sign, width), width), width);
    if (width == 1 && range.inverts_nan) inside ^= _mm256_cmpeq_epi8(bits, broadcast(GC_FNUZ_NAN, 1));
    return lane_bits(inside, width);
}

#define UPPER_LANE(k) (k) + 8,
static const _Alignas(64) uint8_t shuffles_1[2][256][8] = {{GC_ROWS_256(GC_WHOLE_LANE, )},
                                                           {GC_ROWS_256(UPPER_LANE, )}};
static const _Alignas(64) uint8_t shuffles_2[256][16] = {GC_ROWS_256(GC_TWO_HALVES, )};
static const _Alignas(64) uint32_t shuffles_4[256][8] = {GC_ROWS_256(GC_WHOLE_LANE, )};
static const _Alignas(64) uint32_t shuffles_8[16][8] = {GC_ROWS_16(GC_TWO_HALVES, )};

// Each half of the 16 bytes is packed by itself, but they share one load and one shuffle.
GC_INLINE void pack_16_bytes(const uint8_t *elements, uint8_t lower_flags, uint8_t upper_flags,
                             uint8_t *out) {
    const __m128 lower = (__m128)_mm_loadl_epi64((const void *)shuffles_1[0][lower_flags]);
    const __m128i shuffle = (__m128i)_mm_loadh_pi(lower, (const void *)shuffles_1[1][upper_flags]);
    const __m128i packed = _mm_shuffle_epi8(_mm_loadu_si128((const void *)elements), shuffle);
    const double upper = ((__m128d)packed)[1];
    _mm_storel_epi64((void *)out, packed);
    memcpy(out + gc_popcount(lower_flags), &upper, sizeof upper);
}

// Packs a vector of wide elements, or half a vector of narrow ones.
GC_INLINE uint8_t *pack_few(const uint8_t *elements, uint64_t flags, uint8_t *out, size_t width) {
    if (width == 1) {
        pack_16_bytes(elements, (uint8_t)flags, (uint8_t)(flags >> 8), out);
    } else if (width == 2) {
        const __m128i shuffle = _mm_load_si128((const void *)shuffles_2[flags]);
        _mm_storeu_si128((void *)out, _mm_shuffle_epi8(_mm_loadu_si128((const void *)elements), shuffle));
    } else {
        const __m256i shuffle =
            _mm256_load_si256((const void *)(width == 4 ? shuffles_4 : shuffles_8)[flags]);
        _mm256_storeu_si256((void *)out,
                            _mm256_permutevar8x32_epi32(_mm256_loadu_si256((const void *)elements), shuffle));
    }
    return out + gc_popcount(flags) * width;
}

GC_INLINE uint8_t *pack_lanes(const uint8_t *elements, uint64_t flags, uint8_t *out, size_t width) {
    if (width > 2) return pack_few(elements, flags, out, width);
    const size_t half = 16 / width;
    return pack_few(elements + 16, flags >> half, pack_few(elements, flags & gc_low_bits(half), out, width),
                    width);
}

GC_SPECIALISE(1)
GC_SPECIALISE(2)
GC_SPECIALISE(4)
GC_SPECIALISE(8)

void gc_install_avx2(gc_cpu_kernels *kernels) {
    *kernels = GC_ALL_KERNELS;
}
