// Before step 1 of the Blelloch pipeline: one reduction's result for each element, in the order of
// pred/reduction.h. A row gets some lanes of a warp, or if it has several pieces, a block.
#pragma once
#include "interpreter.cuh"
#include "pred/reduction.h"

static_assert(BATCH == GC_PARTIALS_PER_LANE);

#define COMBINATION(op, type, T, expression)                                                                 \
    case GC_OPCODE(op, type):                                                                                \
        return to_register(                                                                                  \
            [](T a, T b) -> T { return expression; }(from_register<T>(left), from_register<T>(right)));

__device__ inline uint64_t join(const gc_instruction &reduction, uint64_t left, uint64_t right) {
    switch (GC_OPCODE(reduction.combine, reduction.type)) {
        GC_COMBINATIONS(COMBINATION)
    default: return reduction.combine == GC_AND ? left & right : left | right;
    }
}

#undef COMBINATION

// The first of a row's lanes gets the result.
__device__ inline uint64_t reduce_piece(const gc_interpreter_params &params, const gc_instruction &reduction,
                                        uint64_t *registers, uint64_t row, unsigned start, unsigned lanes) {
    const unsigned end = min(start + GC_PIECE_ITEMS, reduction.items);
    const uint64_t *values = registers + params.program[reduction.body_end - 1].result * BATCH * 32;
    uint64_t partials[BATCH];
    for (uint64_t &partial : partials)
        partial = gc_identity(gc_op(reduction.combine), gc_type(reduction.type));
    for (unsigned item = start + lane_index() % lanes * BATCH; item < end; item += lanes * BATCH) {
        for (unsigned step = reduction.body; step < reduction.body_end; step++)
            execute(gc_instruction(params.program[step]), registers, {params, row, 0, item, end});
#pragma unroll
        for (int k = 0; k < BATCH; k++)
            if (item + k < end) partials[k] = join(reduction, partials[k], values[32 * k]);
    }
    uint64_t joined =
        join(reduction, join(reduction, partials[0], partials[1]), join(reduction, partials[2], partials[3]));
    for (unsigned distance = 1; distance < lanes; distance *= 2)
        joined = join(reduction, joined, __shfl_down_sync(ALL_LANES, joined, distance));
    return joined;
}

__device__ inline void reduce_rows(const gc_interpreter_params &params) {
    extern __shared__ uint64_t register_file[];
    __shared__ uint64_t of_pieces[GC_WARPS_PER_BLOCK];
    const unsigned own_warp = warp_in_block();
    uint64_t *registers = register_file + own_warp * params.registers * BATCH * 32 + lane_index();
    const gc_instruction reduction = params.program[params.reduction];
    uint64_t *results = params.reduced + reduction.constant * params.count;
    const unsigned lanes = gc_partial_count(reduction.items) / BATCH, warps = blockDim.x / 32;
    if (reduction.items <= GC_PIECE_ITEMS) {
        const uint64_t row = (32 * warp_in_grid() + lane_index()) / lanes;
        const uint64_t result = reduce_piece(params, reduction, registers, row, 0, lanes);
        if (lane_index() % lanes == 0 && row < params.count) results[row] = result;
        return;
    }
    uint64_t result = gc_identity(gc_op(reduction.combine), gc_type(reduction.type));
    for (unsigned start = 0; start < reduction.items; start += warps * GC_PIECE_ITEMS) {
        const uint64_t piece =
            reduce_piece(params, reduction, registers, blockIdx.x, start + own_warp * GC_PIECE_ITEMS, lanes);
        if (lane_index() == 0) of_pieces[own_warp] = piece;
        __syncthreads();
        for (unsigned warp = 0; warp < warps; warp++)
            result = join(reduction, result, of_pieces[warp]);
        __syncthreads();
    }
    if (threadIdx.x == 0) results[blockIdx.x] = result;
}
