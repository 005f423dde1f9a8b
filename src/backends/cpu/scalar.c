// Plain C, for any processor.
#include "backends/cpu/interpreter.h"

GC_INLINE void select_any(gc_range range, const uint8_t *elements, size_t words, uint64_t *flags,
                          size_t width) {
    for (size_t word = 0; word < words; word++, elements += 64 * width) {
        uint64_t found = 0;
        for (size_t k = 64; k-- > 0;)
            found =
                2 * found +
                gc_range_contains(&range, gc_load_bits(elements + k * width, width, range.big_endian), width);
        flags[word] = found;
    }
}

GC_INLINE uint8_t *pack_any(const uint8_t *elements, const uint64_t *flags, size_t words, uint8_t *out,
                            size_t width) {
    for (size_t word = 0; word < words; word++, elements += 64 * width)
        for (uint64_t left = flags[word]; left; left &= left - 1, out += width)
            memcpy(out, elements + gc_lowest_bit(left) * width, width);
    return out;
}

GC_SPECIALISE(1)
GC_SPECIALISE(2)
GC_SPECIALISE(4)
GC_SPECIALISE(8)

void gc_install_scalar(gc_cpu_kernels *kernels) {
    *kernels = GC_ALL_KERNELS;
}
