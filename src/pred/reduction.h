// The order in which a reduction joins its items' values. It depends on their number alone, so that every
// kernel gives the same bits, and it suits both vector instructions and a GPU's lanes:
//
//   1. The items are cut into pieces of GC_PIECE_ITEMS.
//   2. Item k of a piece is joined to partial result k % gc_partial_count(items).
//   3. Neighbouring partial results are joined in pairs, and those likewise, until one is left.
//   4. The pieces' results are joined in turn.
#pragma once
#include "pred/program.h"

enum { GC_PIECE_ITEMS = 16 << 10, GC_PARTIALS_PER_LANE = 4, GC_MOST_PARTIALS = 32 * GC_PARTIALS_PER_LANE };

GC_SHARED uint32_t gc_piece_count(uint32_t items) {
    return (items + GC_PIECE_ITEMS - 1) / GC_PIECE_ITEMS;
}

// A power of two, such that each gets up to six items, as far as a warp reaches.
GC_SHARED uint32_t gc_partial_count(uint32_t items) {
    uint32_t count = GC_PARTIALS_PER_LANE;
    while (count < GC_MOST_PARTIALS && 6 * count < items)
        count *= 2;
    return count;
}

// The bits with which a partial result starts. Joining a value to them gives that value.
GC_SHARED uint64_t gc_identity(gc_op combine, gc_type type) {
    const uint64_t sign = UINT64_C(1) << (type == GC_F32 ? 31 : 63);
    const uint64_t infinity = type == GC_F32 ? 0x7F800000 : UINT64_C(0x7FF) << 52;
    if (type == GC_BOOL) return combine == GC_AND;
    if (gc_is_float(type)) return combine == GC_ADD ? sign : combine == GC_MIN ? infinity : infinity | sign;
    return combine == GC_ADD ? 0 : (combine == GC_MIN ? UINT64_MAX : 0) ^ (type == GC_I64 ? sign : 0);
}

// As X(combine, type, C type, expression of a and b), for all but flags.
// clang-format off
#define GC_COMBINATIONS(X)                                          \
    X(GC_ADD, GC_F64, double,   a + b)                              \
    X(GC_ADD, GC_I64, uint64_t, a + b)                              \
    X(GC_ADD, GC_U64, uint64_t, a + b)                              \
    X(GC_MIN, GC_F32, float,    ((a < b) | (a != a)) ? a : b)       \
    X(GC_MAX, GC_F32, float,    ((a > b) | (a != a)) ? a : b)       \
    X(GC_MIN, GC_F64, double,   ((a < b) | (a != a)) ? a : b)       \
    X(GC_MAX, GC_F64, double,   ((a > b) | (a != a)) ? a : b)       \
    X(GC_MIN, GC_I64, int64_t,  a < b ? a : b)                      \
    X(GC_MAX, GC_I64, int64_t,  a > b ? a : b)                      \
    X(GC_MIN, GC_U64, uint64_t, a < b ? a : b)                      \
    X(GC_MAX, GC_U64, uint64_t, a > b ? a : b)
// clang-format on
