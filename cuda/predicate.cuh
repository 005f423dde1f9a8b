// Step 1 of the Blelloch pipeline, for a range test on scalars: write the selection array, and the count
// of each group of flags.
#pragma once
#include "range.cuh"

template <int WIDTH> __device__ inline void select_range(const gc_scalar_params &params) {
    using Flags = typename Sized<WIDTH>::Flags;
    __shared__ alignas(128) uint8_t slices[GC_WARPS_PER_BLOCK][GC_SLICE_BYTES];
    const SharedAddress slice = address_of(slices[warp_in_block()]);
    const uint64_t group = warp_in_grid(), run = group * 32 + lane_index();
    if (group * GC_SLICE_BYTES >= params.size) return;

    start_loading_slice(slice, params, group);
    finish_loading_slice();
    const LaneFlags<WIDTH> flags = present_flags<WIDTH>(test_run<WIDTH>(slice, params), params, group);

    reinterpret_cast<Flags *>(params.selection.flags)[run] = Flags(flags);
    const unsigned count = warp_sum(count_flags(flags));
    if (lane_index() == 0) params.selection.offsets[group] = count;
}
