// Arm's Advanced SIMD. Packing looks up a table shuffle for every vector's flags.
#include "backends/cpu/interpreter.h"
#include "backends/cpu/loops.h"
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

GC_INLINE size_t lanes_of(size_t width) {
    return 16 / width;
}

GC_INLINE uint64_t test_lanes(gc_range range, const uint8_t *keys, size_t width) {
    const uint8x16_t bits = vld1q_u8(keys), zero = vdupq_n_u8(0);
    const uint8x16_t key =
        (width > 1 && range.big_endian ? vqtbl1q_u8(bits, byte_numbers ^ broadcast(width - 1, 1)) : bits) &
        broadcast(range.keep, width);
    const uint64_t found = test_keys(key, broadcast(range.flip, width), broadcast(range.low, width),
                                     broadcast(range.span, width), width);
    return width == 1 && range.inverts_nan ? found ^ test_keys(bits, zero, broadcast(GC_FNUZ_NAN, 1), zero, 1)
                                           : found;
}

// Packs up to eight elements.
GC_INLINE uint8_t *pack_few(const uint8_t *elements, uint8_t flags, uint8_t *out, size_t width) {
    const uint8x16_t widths = vdupq_n_u8((uint8_t)width),
                     byte_in_lane = byte_numbers & broadcast(width - 1, 1);
    const uint8x16_t lane_of_byte = vshlq_u8(byte_numbers, vdupq_n_s8((int8_t) - (int)gc_lowest_bit(width)));
    const uint8x16_t lanes = vqtbl1q_u8(vcombine_u8(vld1_u8(kept_lanes[flags]), vdup_n_u8(0)), lane_of_byte);
    const uint8x16_t loaded = width == 1 ? vcombine_u8(vld1_u8(elements), vdup_n_u8(0)) : vld1q_u8(elements);
    vst1q_u8(out, vqtbl1q_u8(loaded, lanes * widths + byte_in_lane));
    return out + gc_popcount(flags) * width;
}

GC_INLINE uint8_t *pack_lanes(const uint8_t *elements, uint64_t flags, uint8_t *out, size_t width) {
    out = pack_few(elements, (uint8_t)flags, out, width);
    return width == 1 ? pack_few(elements + 8, (uint8_t)(flags >> 8), out, width) : out;
}

GC_SPECIALISE(1)
GC_SPECIALISE(2)
GC_SPECIALISE(4)
GC_SPECIALISE(8)

void gc_install_neon(gc_cpu_kernels *kernels) {
    *kernels = GC_ALL_KERNELS;
}
