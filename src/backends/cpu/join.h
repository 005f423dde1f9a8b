// Joins a reduction's values in the order of pred/reduction.h. A part of interpreter.h.
#pragma once
#include "backends/cpu/kernels.h"
#include "backends/cpu/rewrite.h"
#include "pred/operations.h"
#include "pred/reduction.h"

// A sum does its body's last instructions as it goes, if they count flags, or widen or square floats.
typedef struct {
    const gc_instruction *step, *first, *last; // the reduction, and what is left of its body
    bool has_flags, widens, squares;
    size_t lanes, partials; // of a block, and of a row
} reduction;

static reduction reduction_for(const gc_program *program, const gc_instruction *step) {
    reduction r = {step, program->instructions + step->body, program->instructions + step->body_end - 1,
                   .has_flags = step->type == GC_BOOL, .partials = gc_partial_count(step->items)};
    if (step->combine == GC_ADD) {
        r.has_flags = r.last->op == GC_FROM_FLAG;
        r.squares = r.last->op == GC_MULTIPLY && r.last->type == GC_F64 && r.last->left == r.last->right;
        r.last -= r.has_flags || r.squares;
        r.widens = r.last->op == GC_TO_F64 && r.last->type == GC_F32;
        r.last -= r.widens;
    }
    r.lanes = gc_lanes_that_fit(r.first, r.last);
    return r;
}

// Those of several rows, one row after another, so that short rows too are finished with whole vectors.
enum { MOST_HELD_PARTIALS = 1024 };
typedef struct {
    _Alignas(64) uint8_t bytes[MOST_HELD_PARTIALS * sizeof(uint64_t)];
    _Alignas(64) uint8_t halves[MOST_HELD_PARTIALS / 2 * sizeof(uint64_t)];
} partial_results;

// A block has whole rows, or a part of one that starts at a multiple of the partial results' count. Those are
// taken in strips of a constant length, which stay in vector registers.
#define FOR_STRIP_OF(count, join, ...)                                                                       \
    ((count) == 4   ? join(4, 4, __VA_ARGS__)                                                                \
     : (count) == 8 ? join(8, 8, __VA_ARGS__)                                                                \
                    : join(count, 16, __VA_ARGS__))

// Without the pragmas, the loops over a strip would be unrolled before they are vectorised, and then fail to
// be.
#define JOINS(combine, type, T, expression)                                                                  \
    GC_INLINE T join_##combine##type(T a, T b) {                                                             \
        return expression;                                                                                   \
    }                                                                                                        \
    GC_INLINE void join_items_##combine##type(size_t count, size_t strip, const gc_block *block,             \
                                              const void *restrict bytes, T partials[restrict]) {            \
        typedef T value __attribute__((aligned(1)));                                                         \
        const value *values = bytes;                                                                         \
        const size_t items = block->items, whole = items & -count, rows = block->count;                      \
        const uint64_t identity_bits = gc_identity(combine, type);                                           \
        T identity;                                                                                          \
        memcpy(&identity, &identity_bits, sizeof identity);                                                  \
        for (size_t k = 0; block->first_item % GC_PIECE_ITEMS == 0 && k < rows * count; k++)                 \
            partials[k] = identity;                                                                          \
        for (size_t row = 0; row < rows; row++, partials += count, values += items) {                        \
            for (size_t first = 0; first < count; first += strip)                                            \
                for (size_t done = first; done < whole; done += count)                                       \
                    _Pragma("GCC unroll 3") for (size_t k = 0; k < strip; k++) partials[first + k] =         \
                        join_##combine##type(partials[first + k], values[done + k]);                         \
            for (size_t k = 0; k < items - whole; k++)                                                       \
                partials[k] = join_##combine##type(partials[k], values[whole + k]);                          \
        }                                                                                                    \
    }                                                                                                        \
    static void join_neighbours_##combine##type(T joined[restrict], const T pairs[restrict], size_t count) { \
        for (size_t k = 0; k < count; k++)                                                                   \
            joined[k] = join_##combine##type(pairs[2 * k], pairs[2 * k + 1]);                                \
    }                                                                                                        \
    static void join_partials_##combine##type(size_t count, const gc_block *piece, T from[], T to[],         \
                                              T results[]) {                                                 \
        for (; count > 1; count /= 2) {                                                                      \
            join_neighbours_##combine##type(to, from, piece->count *count / 2);                              \
            __typeof__(from) joined = to;                                                                    \
            to = from;                                                                                       \
            from = joined;                                                                                   \
        }                                                                                                    \
        for (size_t row = 0; row < piece->count; row++)                                                      \
            results[row] = piece->first_item ? join_##combine##type(results[row], from[row]) : from[row];    \
    }
GC_COMBINATIONS(JOINS)
#undef JOINS

GC_INLINE double term_at(const uint8_t *values, size_t k, bool widens) {
    typedef float narrow __attribute__((aligned(1)));
    typedef double wide __attribute__((aligned(1)));
    return widens ? ((const narrow *)values)[k] : ((const wide *)values)[k];
}

// As join_items_GC_ADDGC_F64, for terms that have yet to be widened or squared.
GC_INLINE void add_terms(size_t count, size_t strip, const gc_block *block, const uint8_t *values,
                         double *partials, bool widens, bool squares) {
    enum { LANES = GC_VECTOR_BYTES > 16 ? 4 : 2 };
    typedef double doubles __attribute__((vector_size(LANES * sizeof(double))));
    const size_t items = block->items, whole = items & -count, end = block->count * items;
    const bool goes_on = block->first_item % GC_PIECE_ITEMS;
    for (size_t row = 0; row < end; row += items, partials += count) {
        for (size_t first = 0; first < count; first += strip) {
            doubles sums[16 / LANES], *held = (doubles *)(partials + first);
#pragma GCC unroll 8
            for (size_t k = 0; k < strip / LANES; k++)
                sums[k] = goes_on ? held[k] : -(doubles){0};
            for (size_t done = row + first; done < row + whole; done += count) {
#pragma GCC unroll 8
                for (size_t k = 0; k < strip / LANES; k++) {
                    doubles terms = {0};
#pragma GCC unroll 4
                    for (size_t lane = 0; lane < LANES; lane++)
                        terms[lane] = term_at(values, done + k * LANES + lane, widens);
                    sums[k] += squares ? terms * terms : terms;
                }
            }
#pragma GCC unroll 8
            for (size_t k = 0; k < strip / LANES; k++)
                held[k] = sums[k];
        }
        for (size_t k = 0; k < items - whole; k++) {
            const double term = term_at(values, row + whole + k, widens);
            partials[k] += squares ? term * term : term;
        }
    }
}

// Joins a block's values to the partial results of its rows.
GC_OUT_OF_LINE void join_items(const reduction *r, const gc_block *block, const uint8_t *values,
                               void *partials) {
#define JOIN(combine, type, ...)                                                                             \
    case GC_OPCODE(combine, type):                                                                           \
        FOR_STRIP_OF(r->partials, join_items_##combine##type, block, values, partials);                      \
        break;
    if (r->widens && r->squares)
        FOR_STRIP_OF(r->partials, add_terms, block, values, partials, true, true);
    else if (r->widens)
        FOR_STRIP_OF(r->partials, add_terms, block, values, partials, true, false);
    else if (r->squares)
        FOR_STRIP_OF(r->partials, add_terms, block, values, partials, false, true);
    else
        switch (GC_OPCODE(r->step->combine, r->step->type)) {
            GC_COMBINATIONS(JOIN)
        default: break;
        }
#undef JOIN
}

// Finishes a piece of each row, and joins that to the row's result.
GC_OUT_OF_LINE void join_partials(const reduction *r, const gc_block *piece, partial_results *partials,
                                  void *results) {
#define JOIN(combine, type, ...)                                                                             \
    case GC_OPCODE(combine, type):                                                                           \
        join_partials_##combine##type(r->partials, piece, (void *)partials->bytes, (void *)partials->halves, \
                                      results);                                                              \
        break;
    switch (GC_OPCODE(r->step->combine, r->step->type)) {
        GC_COMBINATIONS(JOIN)
    default: break;
    }
#undef JOIN
}

static size_t count_flags_between(const uint64_t *flags, size_t first, size_t end) {
    size_t count = 0;
    for (size_t word = first / 64; word < end / 64; word++)
        count += gc_popcount(flags[word]);
    if (end % 64) count += gc_popcount(flags[end / 64] & gc_low_bits(end % 64));
    return count - gc_popcount(flags[first / 64] & gc_low_bits(first % 64));
}

// Adds a block's set flags to each row's result. any and all need only to know whether there is one, or a
// clear one.
static void join_flags(const gc_instruction *step, const gc_block *block, const uint64_t *flags,
                       size_t first_row, uint64_t *results) {
    for (size_t k = 0, row = first_row; k < block->count; k++, row++) {
        const size_t set = count_flags_between(flags, k * block->items, (k + 1) * block->items);
        const uint64_t bit = UINT64_C(1) << row % 64;
        if (step->combine == GC_ADD) results[row] += set;
        if (step->combine == GC_OR) results[row / 64] |= set ? bit : 0;
        if (step->combine == GC_AND) results[row / 64] &= set < block->items ? ~bit : UINT64_MAX;
    }
}
