// Brings a block's fields, and the items that it indexes, into registers. A part of interpreter.h.
#pragma once
#include "backends/cpu/kernels.h"
#include "backends/cpu/rewrite.h"
#include "base/strided.h"

// In a reduction's body: a vector's items, row after row, or a single number once for each.
GC_OUT_OF_LINE const uint8_t *dense_items(const gc_instruction *step, const gc_block *block,
                                          gc_register *spare) {
    const gc_column *column = &block->batch->columns[step->column];
    const size_t width = step->range.width, size = block->items * width;
    const size_t offset = step->offset + (step->items ? block->first_item * width : 0);
    const bool is_dense =
        step->items && !step->previous && (block->count == 1 || column->stride == (ptrdiff_t)size);
    const size_t lanes_left = block->count == 1 ? step->items - block->first_item
                                                : (block->batch->count - block->first) * block->items;
    if (is_dense && gc_round_up(block->count * block->items, 64) <= lanes_left)
        return gc_block_rows(block, step->column) + offset;
    for (size_t k = 0; k < block->count; k++) {
        const ptrdiff_t row = (ptrdiff_t)(block->first + k) - step->previous;
        if (row >= 0 || block->batch->has_previous)
            gc_copy_strided(spare->bytes + k * size,
                            (row < 0 ? column->previous : column->data + row * column->stride) + offset,
                            step->items ? (ptrdiff_t)width : 0, block->items, width);
    }
    return spare->bytes;
}

GC_OUT_OF_LINE const uint8_t *copy_field(const gc_instruction *step, const gc_block *block,
                                         gc_register *spare) {
    const gc_column *column = &block->batch->columns[step->column];
    const uint8_t *field = gc_block_rows(block, step->column) + step->offset;
    const size_t width = step->range.width;
    if (step->previous && block->first == 0) {
        if (block->batch->has_previous) memcpy(spare->bytes, column->previous + step->offset, width);
        gc_copy_strided(spare->bytes + width, field, column->stride, block->count - 1, width);
    } else {
        gc_copy_strided(spare->bytes, field - step->previous * column->stride, column->stride, block->count,
                        width);
    }
    return spare->bytes;
}

// One field of each element, as a dense array that can be read in whole words of 64. It is the column itself
// where that will do, and else a copy in `spare`.
GC_INLINE const uint8_t *dense_field(const gc_instruction *step, const gc_block *block, gc_register *spare) {
    const ptrdiff_t stride = block->batch->columns[step->column].stride;
    if (block->items) return dense_items(step, block, spare);
    if (stride != step->range.width || block->count % 64 || block->first < step->previous)
        return copy_field(step, block, spare);
    return gc_block_rows(block, step->column) + step->offset - step->previous * stride;
}

// Compilers vectorise these casts well, and a pair of shifts badly.
GC_INLINE int32_t as_signed(uint64_t bits, size_t width) {
    return width == 1 ? (int8_t)bits : width == 2 ? (int16_t)bits : (int32_t)bits;
}

GC_INLINE void widen_any(void *restrict out, const uint8_t *restrict in, size_t words, gc_type type,
                         size_t width, bool big_endian, gc_type loaded) {
    for (size_t k = 0; k < 64 * words; k++) {
        const uint64_t bits = gc_load_bits(in + k * width, width, big_endian);
        const int32_t small = gc_is_signed(type) ? as_signed(bits, width) : (int32_t)bits;
        if (type == GC_F32 && loaded == GC_F64)
            ((double *)out)[k] = gc_f32_from_bits((uint32_t)bits);
        else if (gc_is_float(type))
            ((uint32_t *)out)[k] = gc_widen_to_f32_bits(type, (uint32_t)bits);

        else if (loaded == GC_F64)
            ((double *)out)[k] = type == GC_U32 ? (double)(uint32_t)bits : small;
        else
            ((uint64_t *)out)[k] = gc_is_signed(type) ? (uint64_t)small : bits;
    }
}

// Left to itself, a compiler widens bytes in two steps, with three times the shuffles.
GC_INLINE void widen_to_f32(void *restrict out, const uint8_t *restrict in, size_t words, gc_type type,
                            size_t width) {
    enum { LANES = GC_VECTOR_BYTES / 4 };
    typedef int32_t integers __attribute__((vector_size(GC_VECTOR_BYTES)));
    typedef float floats __attribute__((vector_size(GC_VECTOR_BYTES)));
#pragma GCC unroll 4
    for (size_t k = 0; k < 64 / LANES * words; k++, in += LANES * width) {
        integers some = {0};
#pragma GCC unroll 16
        for (size_t lane = 0; lane < LANES; lane++) {
            const uint64_t bits = gc_load_bits(in + lane * width, width, false);
            some[lane] = gc_is_signed(type) ? as_signed(bits, width) : (int32_t)bits;
        }
        ((floats *)out)[k] = __builtin_convertvector(some, floats);
    }
}

GC_INLINE void widen_from(const gc_instruction *step, void *out, const uint8_t *in, size_t words,
                          gc_type type, size_t width) {
    const gc_type loaded = (gc_is_float(type) && type != GC_F32) || width == 8 ? type : gc_loaded_type(step);
    if (width > 1 && step->range.big_endian)
        widen_any(out, in, words, type, width, true, type);
    else if (loaded == GC_F32 && !gc_is_float(type))
        widen_to_f32(out, in, words, type, width);
    else if (loaded == GC_F64)
        widen_any(out, in, words, type, width, false, GC_F64);
    else
        widen_any(out, in, words, type, width, false, type);
}

#define WIDEN(type, name, long_name, width, ...)                                                             \
    case type: widen_from(step, home->bytes, items, words, (width) < 8 ? (type) : GC_U64, width); break;

GC_OUT_OF_LINE void widen(const gc_instruction *step, const uint8_t *items, size_t words, gc_register *home) {
    switch (step->type) { GC_TYPES(WIDEN) } // NOLINT(bugprone-branch-clone): types of 8 bytes are alike
}

#undef WIDEN

// Fetching floats from records takes so long that widening them on the way costs nothing.
GC_OUT_OF_LINE void load_doubles(const uint8_t *floats, ptrdiff_t stride, size_t words,
                                 double *restrict doubles) {
    typedef float unaligned __attribute__((aligned(1)));
#pragma GCC unroll 2
    for (size_t k = 0; k < 64 * words; k += 4, floats += 4 * stride) {
        const float __attribute__((vector_size(16)))
        four = {*(const unaligned *)floats, *(const unaligned *)(floats + stride),
                *(const unaligned *)(floats + 2 * stride), *(const unaligned *)(floats + 3 * stride)};
        const double __attribute__((vector_size(32))) wide = {four[0], four[1], four[2], four[3]};
        memcpy(doubles + k, &wide, sizeof wide);
    }
}

GC_INLINE const uint8_t *load_field(const gc_instruction *step, const gc_block *block, gc_register *home,
                                    gc_register *spare, size_t words) {
    const ptrdiff_t stride = block->batch->columns[step->column].stride;
    if ((step->range.width == 8 || (step->type == GC_F32 && gc_loaded_type(step) == GC_F32)) &&
        !step->range.big_endian)
        return dense_field(step, block, home);
    if (step->type == GC_F32 && gc_loaded_type(step) == GC_F64 && stride != 4 && !step->previous &&
        block->count % 64 == 0)
        load_doubles(gc_block_rows(block, step->column) + step->offset, stride, words, (double *)home->bytes);
    else
        widen(step, dense_field(step, block, spare), words, home);
    return home->bytes;
}

GC_INLINE bool gather_any(gc_indexed array, const uint8_t *indices, size_t count, size_t width,
                          uint8_t *restrict items) {
    bool all_in_range = true;
    for (size_t k = 0; k < count; k++) {
        uint64_t index = gc_load_bits(indices + 8 * k, 8, false);
        index += (int64_t)index < 0 ? array.length : 0;
        if (index < array.length)
            memcpy(items + k * width, array.data + (ptrdiff_t)index * array.stride, width);
        else
            all_in_range = false;
    }
    return all_in_range;
}

// Only the block's own lanes have indices.
static void gather(const gc_instruction *step, const gc_block *block, const uint8_t *indices,
                   uint8_t *items) {
    const gc_indexed array = block->batch->indexed[step->column];
    const size_t count = block->count * gc_max(block->items, 1), width = step->range.width;
    if (!(width == 1   ? gather_any(array, indices, count, 1, items)
          : width == 2 ? gather_any(array, indices, count, 2, items)
          : width == 4 ? gather_any(array, indices, count, 4, items)
                       : gather_any(array, indices, count, 8, items)))
        __atomic_store_n(block->batch->out_of_range, 1, __ATOMIC_RELAXED);
}
