// Copies wide rows by their indices. A few such rows are much work, so it is shared out in pieces of rows,
// evenly over the whole grid, wherever the kept ones lie.
#pragma once
#include "warp.cuh"

template <typename Unit> __device__ inline void gather_units(const gc_gather_params &params) {
    const gc_launch_output &output = params.output;
    const uint64_t rows =
        min(output.rejects ? params.count - *params.kept : *params.kept, uint64_t{output.buffer.capacity});
    const unsigned units = output.row_size / sizeof(Unit),
                   pieces = (units + GC_GATHER_PIECE - 1) / GC_GATHER_PIECE;
    for (uint64_t piece = warp_in_grid(); piece < rows * pieces; piece += gridDim.x * GC_WARPS_PER_BLOCK) {
        const uint64_t row = piece / pieces;
        const unsigned first = unsigned(piece - row * pieces) * GC_GATHER_PIECE + lane_index();
        const Unit *from = reinterpret_cast<const Unit *>(
            output.rows + int64_t(params.indices[row] - params.first_index) * output.stride);
        Unit *to = reinterpret_cast<Unit *>(output.buffer.data) + row * units, held[GC_GATHER_PIECE / 32];
#pragma unroll
        for (unsigned k = 0; k < GC_GATHER_PIECE / 32; k++)
            if (first + 32 * k < units) held[k] = __ldg(from + first + 32 * k);
#pragma unroll
        for (unsigned k = 0; k < GC_GATHER_PIECE / 32; k++)
            if (first + 32 * k < units) to[first + 32 * k] = held[k];
    }
}

__device__ inline void gather_rows(const gc_gather_params &params) {
    with_unit(params.output.unit, ~0U, [&](auto unit) { gather_units<decltype(unit)>(params); });
}
