// Copies numbers that lie a stride apart into a dense array, reading nothing between them.
#pragma once
#include "base/bits.h"
#include "base/types.h"

// Stores are the bottleneck, so four numbers share one.
GC_INLINE void gc_copy_strided_any(uint8_t *restrict out, const uint8_t *restrict first, ptrdiff_t stride,
                                   size_t count, size_t width) {
    typedef uint32_t four_numbers __attribute__((vector_size(16)));
    const size_t in_fours = width == 4 ? count / 4 * 4 : 0;
    size_t k = 0;
#pragma GCC unroll 2
    for (; k < in_fours; k += 4) {
        const uint8_t *at = first + (ptrdiff_t)k * stride;
        const four_numbers four = {(uint32_t)gc_load_bits(at, 4, false),
                                   (uint32_t)gc_load_bits(at + stride, 4, false),
                                   (uint32_t)gc_load_bits(at + 2 * stride, 4, false),
                                   (uint32_t)gc_load_bits(at + 3 * stride, 4, false)};
        memcpy(out + k * width, &four, sizeof four);
    }
#pragma GCC unroll 4
    for (; k < count; k++)
        memcpy(out + k * width, first + (ptrdiff_t)k * stride, width);
}

// The width is 1, 2, 4 or 8.
GC_INLINE void gc_copy_strided(uint8_t *out, const uint8_t *first, ptrdiff_t stride, size_t count,
                               size_t width) {
    if (stride == (ptrdiff_t)width) {
        memcpy(out, first, count * width);
        return;
    }
    switch (width) {
    case 1: gc_copy_strided_any(out, first, stride, count, 1); break;
    case 2: gc_copy_strided_any(out, first, stride, count, 2); break;
    case 4: gc_copy_strided_any(out, first, stride, count, 4); break;
    default: gc_copy_strided_any(out, first, stride, count, 8); break;
    }
}
