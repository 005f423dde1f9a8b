// Arm's Advanced SIMD. Packing looks up a table shuffle for every vector's flags.
#include "backends/cpu/interpreter.h"
#include "backends/cpu/shuffles.h"

#include <arm_neon.h>

static const uint8x16_t byte_numbers = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
static const uint8_t kept_lanes[256][8] = {GC_ROWS_256(GC_WHOLE_LANE, )};

GC_INLINE uint8x16_t broadcast(uint64_t value, size_t width) {
    return (uint8x16_t)vdupq_n_u64(gc_repeated(value, width));
}

// There is no instruction that gathers a bit from each lane, so each lane keeps its own bit and they are
// added.
#define TEST_LANES(Unsigned, Signed, sum, ...)                                                               \
    sum((Unsigned)(((Unsigned)key ^ ((Unsigned)((Signed)key < 0) & (Unsigned)flip)) - (Unsigned)low <=       \
                   (Unsigned)span) &                                                                         \
        (Unsigned){__VA_ARGS__})

GC_INLINE uint64_t sum_byte_halves(uint8x16_t bits) {
    return vaddv_u8(vget_low_u8(bits)) | (uint64_t)vaddv_u8(vget_high_u8(bits)) << 8;
}

GC_INLINE uint64_t test_keys(uint8x16_t key, uint8x16_t flip, uint8x16_t low, uint8x16_t span, size_t width) {
    switch (width) {
    case 1:
        return TEST_LANES(uint8x16_t, int8x16_t, sum_byte_halves, 1, 2, 4, 8, 16, 32, 64, 128, 1, 2, 4, 8, 16,
                          32, 64, 128);
    case 2: return TEST_LANES(uint16x8_t, int16x8_t, vaddvq_u16, 1, 2, 4, 8, 16, 32, 64, 128);
    case 4: return TEST_LANES(uint32x4_t, int32x4_t, vaddvq_u32, 1, 2, 4, 8);
    default: return TEST_LANES(uint64x2_t, int64x2_t, vaddvq_u64, 1, 2);
    }
}

GC_INLINE void select_any(gc_range range, const uint8_t *elements, size_t words, uint64_t *flags,
                          size_t width) {
    const uint8x16_t keep = broadcast(range.keep, width), flip = broadcast(range.flip, width);
    const uint8x16_t low = broadcast(range.low, width), span = broadcast(range.span, width);
    const uint8x16_t order = byte_numbers ^ broadcast(range.big_endian ? width - 1 : 0, 1);
    for (size_t word = 0; word < words; word++) {
        uint64_t found = 0;
        for (size_t k = 0; k < 64; k += 16 / width, elements += 16)
            found |= test_keys(vqtbl1q_u8(vld1q_u8(elements), order) & keep, flip, low, span, width) << k;
        for (size_t k = 0; width == 1 && range.inverts_nan && k < 64; k += 16)
            found ^= test_keys(vld1q_u8(elements - 64 + k), broadcast(0, 1), broadcast(GC_FNUZ_NAN, 1),
                               broadcast(0, 1), 1)
                     << k;
        flags[word] = found;
    }
}

GC_INLINE uint8_t *pack_any(const uint8_t *elements, const uint64_t *flags, size_t words, uint8_t *out,
                            size_t width) {
    const size_t few = gc_min(16 / width, 8);
    const uint8x16_t widths = vdupq_n_u8((uint8_t)width);
    const uint8x16_t lane_of_byte = byte_numbers / widths, byte_in_lane = byte_numbers % widths;
    for (size_t word = 0; word < words; word++)
        for (size_t k = 0; k < 64; k += few, elements += few * width) {
            const uint64_t few_flags = flags[word] >> k & gc_low_bits(few);
            const uint8x16_t lanes =
                vqtbl1q_u8(vcombine_u8(vld1_u8(kept_lanes[few_flags]), vdup_n_u8(0)), lane_of_byte);
            const uint8x16_t loaded =
                width == 1 ? vcombine_u8(vld1_u8(elements), vdup_n_u8(0)) : vld1q_u8(elements);
            vst1q_u8(out, vqtbl1q_u8(loaded, lanes * widths + byte_in_lane));
            out += gc_popcount(few_flags) * width;
        }
    return out;
}

GC_SPECIALISE(1)
GC_SPECIALISE(2)
GC_SPECIALISE(4)
GC_SPECIALISE(8)

void gc_install_neon(gc_cpu_kernels *kernels) {
    *kernels = GC_ALL_KERNELS;
}
