// Step 3 of the Blelloch pipeline: with the selection array and its prescan, write the results densely.
#pragma once
#include "emit.cuh"
#include "pack.cuh"

// A group must be one slice. Runs that keep nothing are never read.
template <int WIDTH> __device__ inline void scatter_scalars(const gc_scalar_params &params) {
    using Flags = typename Sized<WIDTH>::Flags;
    __shared__ alignas(128) uint8_t buffers[GC_WARPS_PER_BLOCK][GC_SLICE_BYTES + GC_STAGING_BYTES];
    const SharedAddress slice = address_of(buffers[warp_in_block()]);
    const uint64_t group = warp_in_grid(), start = group * GC_SLICE_BYTES;
    LaneFlags<WIDTH> flags = 0;
    uint64_t before = 0;
    if (start < params.size) {
        flags = reinterpret_cast<const Flags *>(params.selection.flags)[group * 32 + lane_index()];
        before = params.selection.offsets[group];
    }
    if (params.rejects) {
        flags = present_flags<WIDTH>(~flags, params, group);
        before = start / WIDTH - before;
    }
    start_loading_slice(slice, params, group, __ballot_sync(ALL_LANES, flags != 0));
    finish_loading_slice();
    if (const unsigned count = part_below(before, warp_sum(count_flags(flags)), params.output.capacity))
        pack_slice<WIDTH>(params.output.data + before * WIDTH, count, slice + GC_SLICE_BYTES, slice, flags);
}

// A warp goes through its group in slices for which each lane has one byte of flags.
__device__ inline void scatter_any(const gc_scatter_params &params) {
    constexpr unsigned RUN_LENGTH = 8, SLICE_LENGTH = 32 * RUN_LENGTH;
    static_assert(SLICE_LENGTH == GC_SMALLEST_GROUP);
    __shared__ uint16_t lists[GC_WARPS_PER_BLOCK][SLICE_LENGTH];
    const SharedAddress list = address_of(lists[warp_in_block()]);
    const gc_launch_output &output = params.output;
    const uint64_t group = warp_in_grid(), start = group * params.selection.group_size;
    if (start >= params.count) return;

    uint64_t kept_before = params.selection.offsets[group];
    const uint64_t end = min(start + params.selection.group_size, params.count);
    for (uint64_t first = start; first < end; first += SLICE_LENGTH) {
        const SelectedSlice slice = {first / SLICE_LENGTH,
                                     first,
                                     params.first_index + first,
                                     part_below(first, SLICE_LENGTH, end),
                                     RUN_LENGTH,
                                     rank_flags(params.selection.flags[first / 8 + lane_index()]),
                                     kept_before,
                                     params.shape,
                                     first + SLICE_LENGTH >= params.count};
        Listed in_list = Listed::NOTHING;
        emit_slice(output, gc_output_facts(ANY_OUTPUT), slice, 0, list, in_list);
        kept_before += slice.selection.warp_total;
    }
}
