// Plain C, for any processor.
#include "backends/cpu/interpreter.h"
#include "backends/cpu/loops.h"

GC_INLINE size_t lanes_of(size_t width) {
    (void)width;
    return 64;
}

GC_INLINE uint64_t test_lanes(gc_range range, const uint8_t *keys, size_t width) {
    uint64_t found = 0;
    for (size_t k = 64; k-- > 0;)
        found = 2 * found +
                gc_range_contains(&range, gc_load_bits(keys + k * width, width, range.big_endian), width);
    return found;
}

GC_INLINE uint8_t *pack_lanes(const uint8_t *elements, uint64_t flags, uint8_t *out, size_t width) {
    for (; flags; flags &= flags - 1, out += width)
        memcpy(out, elements + gc_lowest_bit(flags) * width, width);
    return out;
}

GC_SPECIALISE(1)
GC_SPECIALISE(2)
GC_SPECIALISE(4)
GC_SPECIALISE(8)

void gc_install_scalar(gc_cpu_kernels *kernels) {
    *kernels = GC_ALL_KERNELS;
}
