// After a selection: how many are kept before each boundary, from the marks of the slices.
#pragma once
#include "emit.cuh"

__device__ inline void write_offsets(const gc_offsets_params &params) {
    const uint64_t number = uint64_t{blockIdx.x} * blockDim.x + threadIdx.x;
    if (number >= params.output.capacity) return;
    const uint64_t at =
        gc_boundary_at(&params.boundaries, params.item_size, number, params.first_index, params.count);
    const uint64_t slice = min(at, params.count - 1) / params.slice_length;
    const gc_slice_mark &mark = params.marks[slice];
    uint64_t before = mark.kept_before;
    for (int left = int(at - slice * params.slice_length), lane = 0; left > 0;
         left -= params.run_length, lane++)
        before += __popc(mark.flags[lane] & low_bits_32(left));
    before = min(before, params.boundaries.limit);
    if (params.item_size == sizeof(uint32_t))
        store_item(params.output.data, number, uint32_t(before));
    else
        store_item(params.output.data, number, before);
}
