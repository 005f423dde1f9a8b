// Joins a reduction's values in the order of pred/reduction.h. The interpreter includes it, as each
// instruction set's file does that.
#pragma once
#include "backends/cpu/kernels.h"
#include "pred/operations.h"
#include "pred/reduction.h"

// Of the row in hand, if it takes several blocks.
typedef struct {
    _Alignas(64) uint64_t partials[GC_MOST_PARTIALS];
} partial_results;

// A block has whole rows, or a part of one that starts at a multiple of the partial results' count. That
// count is a constant here, so that they stay in vector registers.
#define JOIN_ROWS(combine, type, T, expression)                                                              \
    GC_INLINE T join_##combine##type(T a, T b) {                                                             \
        return expression;                                                                                   \
    }                                                                                                        \
    GC_INLINE void join_rows_##combine##type(const gc_instruction *step, const gc_block *block,              \
                                             const uint8_t *bytes, partial_results *held, void *results,     \
                                             size_t count) {                                                 \
        typedef T value __attribute__((aligned(1)));                                                         \
        const size_t items = block->items, end = block->first_item + items;                                  \
        const uint64_t identity_bits = gc_identity(combine, type);                                           \
        T identity, partials[GC_MOST_PARTIALS];                                                              \
        memcpy(&identity, &identity_bits, sizeof identity);                                                  \
        for (size_t row = 0; row < block->count; row++) {                                                    \
            const value *values = (const value *)bytes + row * items;                                        \
            if (block->first_item % GC_PIECE_ITEMS)                                                          \
                memcpy(partials, held, count * sizeof identity);                                             \
            else                                                                                             \
                for (size_t k = 0; k < count; k++)                                                           \
                    partials[k] = identity;                                                                  \
            size_t done = 0;                                                                                 \
            for (; done + count <= items; done += count)                                                     \
                for (size_t k = 0; k < count; k++)                                                           \
                    partials[k] = join_##combine##type(partials[k], values[done + k]);                       \
            for (size_t k = 0; k < items - done; k++)                                                        \
                partials[k] = join_##combine##type(partials[k], values[done + k]);                           \
            if (end < step->items && end % GC_PIECE_ITEMS) {                                                 \
                memcpy(held, partials, count * sizeof identity);                                             \
                return;                                                                                      \
            }                                                                                                \
            _Pragma("GCC unroll 7") for (size_t left = count / 2; left > 0; left /= 2) {                     \
                T pairs[GC_MOST_PARTIALS / 2];                                                               \
                for (size_t k = 0; k < left; k++)                                                            \
                    pairs[k] = join_##combine##type(partials[2 * k], partials[2 * k + 1]);                   \
                memcpy(partials, pairs, left * sizeof identity);                                             \
            }                                                                                                \
            value *result = (value *)results + row;                                                          \
            *result = end > GC_PIECE_ITEMS ? join_##combine##type(*result, partials[0]) : partials[0];       \
        }                                                                                                    \
    }
GC_COMBINATIONS(JOIN_ROWS)
#undef JOIN_ROWS

// Integers give the same result in any order, so the compiler may choose.
#define JOIN(combine, type, T, expression)                                                                   \
    case GC_OPCODE(combine, type):                                                                           \
        if (!gc_is_float(type))                                                                              \
            join_rows_##combine##type(step, block, values, held, results, 8);                                \
        else if (count == 4)                                                                                 \
            join_rows_##combine##type(step, block, values, held, results, 4);                                \
        else if (count == 16)                                                                                \
            join_rows_##combine##type(step, block, values, held, results, 16);                               \
        else if (count == GC_MOST_PARTIALS)                                                                  \
            join_rows_##combine##type(step, block, values, held, results, GC_MOST_PARTIALS);                 \
        else                                                                                                 \
            join_rows_##combine##type(step, block, values, held, results, count);                            \
        break;

// `results` is where the block's first row has its result.
static void join_values(const gc_instruction *step, const gc_block *block, const uint8_t *values,
                        partial_results *held, void *results) {
    const size_t count = gc_partial_count(step->items);
    switch (GC_OPCODE(step->combine, step->type)) {
        GC_COMBINATIONS(JOIN)
    default: break;
    }
}

#undef JOIN

static size_t count_flags_between(const uint64_t *flags, size_t first, size_t end) {
    size_t count = 0;
    for (size_t word = first / 64; word < end / 64; word++)
        count += gc_popcount(flags[word]);
    if (end % 64) count += gc_popcount(flags[end / 64] & gc_low_bits(end % 64));
    return count - gc_popcount(flags[first / 64] & gc_low_bits(first % 64));
}
