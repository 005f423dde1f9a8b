#include "backends/cpu/emit.h"

// The rows that a set of flags picks, and where they go.
typedef struct {
    const uint8_t *rows;
    ptrdiff_t stride;
    size_t size;
    const uint64_t *flags;
    uint8_t *out;
} packing;

// Copying a fixed number of bytes, at least a row's, is much faster than copying the exact number.
GC_INLINE uint8_t *copy_rows(packing p, size_t words, size_t copied) {
    for (size_t word = 0; word < words; word++)
        for (uint64_t left = p.flags[word]; left; left &= left - 1, p.out += p.size)
            memcpy(p.out, p.rows + (ptrdiff_t)(64 * word + gc_lowest_bit(left)) * p.stride, copied);
    return p.out;
}

// For dense rows of 16 bytes. With a third or more kept, it is quicker to copy each, and move on only if it
// is kept.
static uint8_t *copy_all_rows(packing p, size_t words) {
    for (size_t byte = 0; byte < 8 * words; byte++) {
        const size_t flags = ((const uint8_t *)p.flags)[byte];
#pragma GCC unroll 8
        for (size_t k = 0; k < 8; k++, p.rows += 16) {
            memcpy(p.out, p.rows, 16);
            p.out += (flags >> k & 1) * 16;
        }
    }
    return p.out;
}

// The bytes of a dense column that pack_quickly reads for each row: a power of two, if it is short.
static size_t bytes_read(size_t size) {
    return size > 32 ? size : (size_t)1 << gc_highest_bit(2 * size - 1);
}

// Packs whole words of rows. It may write GC_PACK_OVERRUN bytes too many. Returns the end of the kept rows.
static uint8_t *pack_quickly(const gc_cpu_kernels *kernels, packing p, size_t words, size_t picked) {
    const bool is_dense = p.stride == (ptrdiff_t)p.size;
    const size_t copied = is_dense ? bytes_read(p.size) : p.size;
    if (is_dense && copied == p.size && copied <= 8)
        return kernels->pack[gc_lowest_bit(p.size)](p.rows, p.flags, words, p.out);
    if (is_dense && p.size == 16 && 3 * picked > 64 * words) return copy_all_rows(p, words);
    switch (copied) {
    case 1: return copy_rows(p, words, 1);
    case 2: return copy_rows(p, words, 2);
    case 4: return copy_rows(p, words, 4);
    case 8: return copy_rows(p, words, 8);
    case 16: return copy_rows(p, words, 16);
    case 32: return copy_rows(p, words, 32);
    default: return copy_rows(p, words, copied);
    }
}

GC_INLINE void copy_exactly(packing p, size_t first_word, size_t words, const uint8_t *end, size_t size) {
    for (size_t word = first_word; word < words; word++)
        for (uint64_t left = p.flags[word]; left && p.out < end; left &= left - 1, p.out += size)
            memcpy(p.out, p.rows + (ptrdiff_t)(64 * word + gc_lowest_bit(left)) * p.stride, size);
}

// The flags pick `picked` of the block's rows, and there is room for `room`.
static void pack(const gc_cpu_kernels *kernels, const gc_block *block, packing p, size_t picked,
                 size_t room) {
    // The quick way takes the words for which it stays within both the column and the output.
    const size_t rows_left = block->batch->count - block->first;
    const size_t rows_overread = (bytes_read(p.size) - 1) / p.size;
    size_t words = gc_min(block->count, rows_left - gc_min(rows_overread, rows_left)) / 64;
    while (words > 0 && picked * p.size + GC_PACK_OVERRUN > room * p.size)
        picked -= gc_popcount(p.flags[--words]);

    const uint8_t *end = p.out + room * p.size;
    const size_t all_words = gc_flag_words(block->count);
    p.out = pack_quickly(kernels, p, words, picked);
    switch (p.size) {
    case 1: copy_exactly(p, words, all_words, end, 1); break;
    case 2: copy_exactly(p, words, all_words, end, 2); break;
    case 4: copy_exactly(p, words, all_words, end, 4); break;
    case 8: copy_exactly(p, words, all_words, end, 8); break;
    default: copy_exactly(p, words, all_words, end, p.size); break;
    }
}

static void store_u64(uint8_t *out, size_t item, uint64_t value) {
    memcpy(out + item * sizeof value, &value, sizeof value);
}

static void write_indices(const gc_part *part, uint64_t first, uint8_t *out, size_t items) {
    for (size_t word = 0, item = 0; item < items; word++)
        for (uint64_t left = part->flags[word]; left && item < items; left &= left - 1)
            store_u64(out, item++, first + 64 * word + gc_lowest_bit(left));
}

// Most positions lie in the same line of the last axis as the one before, and need no division.
static void write_coordinates(const gc_part *part, const gc_batch *batch, size_t axes, uint8_t *out,
                              size_t items) {
    uint64_t coordinates[GC_MAX_COORDINATES] = {0}, before = 0;
    for (size_t word = 0, item = 0; item < items; word++)
        for (uint64_t left = part->flags[word]; left && item < items; left &= left - 1, item++) {
            const uint64_t position = batch->first_index + part->first + 64 * word + gc_lowest_bit(left);
            coordinates[axes - 1] += position - before;
            before = position;
            for (size_t axis = axes - 1; axis > 0 && coordinates[axis] >= batch->shape[axis]; axis--) {
                coordinates[axis - 1] += coordinates[axis] / batch->shape[axis];
                coordinates[axis] %= batch->shape[axis];
            }
            for (size_t axis = 0; axis < axes; axis++)
                store_u64(out, item * axes + axis, coordinates[axis]);
        }
}

static void write_scan(const gc_part *part, uint8_t *out, size_t items) {
    uint64_t before = part->kept_before;
    for (size_t item = 0; item < items; item++) {
        store_u64(out, item, before);
        before += gc_flag(part->flags, item);
    }
}

// Eight flags as eight bytes, each 0 or 1.
static uint64_t spread_to_bytes(uint8_t flags) {
    const uint64_t ones = 0x0101010101010101U;
    const uint64_t bit_k_in_byte_k = flags * ones & 0x8040201008040201U;
    const uint64_t moved_to_top = bit_k_in_byte_k + 0x7F * ones;
    return moved_to_top >> 7 & ones;
}

static void write_mask(const gc_part *part, uint8_t *out, size_t items) {
    const uint8_t *flag_bytes = (const uint8_t *)part->flags;
    for (size_t byte = 0; byte < items / 8; byte++)
        store_u64(out, byte, spread_to_bytes(flag_bytes[byte]));
    for (size_t item = items / 8 * 8; item < items; item++)
        out[item] = gc_flag(part->flags, item);
}

static void flip_flags(const gc_part *part) {
    for (size_t word = 0; word < gc_flag_words(part->count); word++)
        part->flags[word] = gc_flag_word(part->flags, word, part->count, true);
}

static void write_rows(const gc_cpu_kernels *kernels, const gc_batch *batch, const gc_part *part,
                       gc_output_spec spec, size_t size, uint8_t *out, size_t room) {
    const gc_block block = {batch, part->first, .count = part->count};
    const packing p = {gc_block_rows(&block, spec.column), batch->columns[spec.column].stride, size,
                       part->flags, out};
    if (spec.kind == GC_OUT_REJECTS) flip_flags(part);
    pack(kernels, &block, p, gc_output_items(spec.kind, part->count, part->kept), room);
    if (spec.kind == GC_OUT_REJECTS) flip_flags(part);
}

void gc_cpu_emit(const gc_cpu_kernels *kernels, const gc_task *task, const gc_batch *batch,
                 const gc_part *part, size_t output, size_t capacity) {
    const gc_output_spec spec = task->outputs[output];
    const size_t written = gc_output_items(spec.kind, part->first, part->kept_before);
    const size_t size = gc_output_item_size(task, output);
    if (written >= capacity || size == 0) return;
    const size_t room = gc_min(capacity, gc_output_most_items(spec.kind, batch->count)) - written;
    const size_t items = gc_min(gc_output_items(spec.kind, part->count, part->kept), room);
    if (items == 0) return;

    uint8_t *out = batch->outputs[output].data + written * size;
    switch (spec.kind) {
    case GC_OUT_KEPT:
    case GC_OUT_REJECTS: write_rows(kernels, batch, part, spec, size, out, room); break;
    case GC_OUT_INDEX: write_indices(part, batch->first_index + part->first, out, items); break;
    case GC_OUT_MASK: write_mask(part, out, items); break;
    case GC_OUT_SCAN: write_scan(part, out, items); break;
    case GC_OUT_FLAGS: memcpy(out, part->flags, items * size); break;
    case GC_OUT_COORDINATES: write_coordinates(part, batch, size / sizeof(uint64_t), out, items); break;
    case GC_OUT_OFFSETS: break; // engine/offsets.c asks for the flags instead
    }
}
