// Before step 1 of the Blelloch pipeline: a reduction's result for each piece of each row, in the order of
// pred/reduction.h. A piece gets some lanes of a warp, so a long row is spread over many warps.
#pragma once
#include "registers.cuh"
#include "warp.cuh"

__device__ inline uint64_t *pieces_of(const gc_pieces &pieces, uint64_t reduction, uint64_t row) {
    return pieces.results + (reduction * pieces.rows + row) * pieces.most_in_row;
}

// In a turn, each lane takes GC_PARTIALS_PER_LANE adjacent items. A Body evaluates those of one turn, as far
// as `end`. One that takes several turns at once also gives the value of an item that is known to be there.
template <typename Body>
__device__ inline void reduce_pieces(const gc_reduction_facts facts, const gc_pieces &pieces,
                                     const Body body) {
    constexpr unsigned OWN = GC_PARTIALS_PER_LANE;
    const auto joined = [&](uint64_t a, uint64_t b) { return join(facts.combine, facts.type, a, b); };
    const uint64_t number = (32 * warp_in_grid() + lane_index()) >> highest_bit(facts.lanes);
    const uint64_t row = number / gc_piece_count(facts.items);
    const unsigned piece = unsigned(number - row * gc_piece_count(facts.items)), turn = facts.lanes * OWN;
    const unsigned end = row < pieces.rows ? min((piece + 1) * GC_PIECE_ITEMS, facts.items) : 0;

    uint64_t partials[OWN], values[Body::TURNS_AT_ONCE * OWN];
    for (uint64_t &partial : partials)
        partial = gc_identity(gc_op(facts.combine), gc_type(facts.type));
    unsigned item = piece * GC_PIECE_ITEMS + lane_index() % facts.lanes * OWN;
    if constexpr (Body::TURNS_AT_ONCE > 1) {
#pragma unroll 1
        for (; item + (Body::TURNS_AT_ONCE - 1) * turn + OWN <= end; item += Body::TURNS_AT_ONCE * turn) {
#pragma unroll
            for (unsigned k = 0; k < Body::TURNS_AT_ONCE * OWN; k++)
                values[k] = body.value(row, item, k / OWN * turn + k % OWN);
#pragma unroll
            for (unsigned k = 0; k < Body::TURNS_AT_ONCE * OWN; k++)
                partials[k % OWN] = joined(partials[k % OWN], values[k]);
        }
    }
#pragma unroll 1
    for (; item < end; item += turn) {
        body.evaluate(values, row, item, end);
#pragma unroll
        for (unsigned k = 0; k < OWN; k++)
            if (item + k < end) partials[k] = joined(partials[k], values[k]);
    }

    uint64_t result = joined(joined(partials[0], partials[1]), joined(partials[2], partials[3]));
#pragma unroll 1
    for (unsigned distance = 1; distance < facts.lanes; distance *= 2)
        result = joined(result, __shfl_down_sync(ALL_LANES, result, distance));
    if (lane_index() % facts.lanes == 0 && row < pieces.rows)
        pieces_of(pieces, facts.number, row)[piece] = result;
}
