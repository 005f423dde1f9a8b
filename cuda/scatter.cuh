// Step 3 of the Blelloch pipeline: with the selection array and its prescan, write the results densely.
#pragma once
#include "pack.cuh"

// Runs that keep nothing are never read.
template <int WIDTH>
__device__ inline void scatter_slice(const gc_launch_params &job, uint64_t flags, uint64_t output_offset) {
    __shared__ alignas(128) uint8_t buffers[GC_WARPS_PER_BLOCK][GC_SLICE_BYTES + GC_STAGING_BYTES];
    const SharedAddress slice = address_of(buffers[warp_in_block()]);
    start_loading_slice(slice, job.input, warp_in_grid() * GC_SLICE_BYTES, job.count * job.element_size,
                        __ballot_sync(ALL_LANES, flags != 0));
    const Selection selection = rank_flags(flags);
    finish_loading_slice();
    pack_slice<WIDTH>(job.output + output_offset, slice + GC_SLICE_BYTES, slice, selection);
}

template <int WIDTH> __device__ inline void scatter_scalars(const gc_launch_params &job) {
    const uint64_t group = warp_in_grid(), start = group * GC_SLICE_BYTES, end = job.count * WIDTH;
    uint64_t flags = 0, before = 0;
    if (start < end) {
        flags = reinterpret_cast<const typename Sized<WIDTH>::Flags *>(job.flags)[group * 32 + lane_index()];
        before = job.offsets[group] * WIDTH;
    }
    if (job.rejects) {
        flags = ~flags & present_flags<WIDTH>(start, end);
        before = start - before;
    }
    scatter_slice<WIDTH>(job, flags, before);
}

__device__ inline bool flag_at(const gc_launch_params &job, uint64_t element) {
    return job.flags[element / 8] >> element % 8 & 1;
}

// The prescan at any element: its group's offset, and the flags before it in the group.
__device__ inline uint64_t warp_kept_before(const gc_launch_params &job, uint64_t element) {
    const uint64_t group = element / GC_RECORD_GROUP, word = group * (GC_RECORD_GROUP / 32) + lane_index();
    const unsigned earlier = part_below(32 * word, 32, element);
    const uint32_t flags = earlier ? reinterpret_cast<const uint32_t *>(job.flags)[word] : 0;
    return job.offsets[group] + warp_sum(__popcll(flags & low_bits(earlier)));
}

// Records of any size move as bytes, each with its record's flag, so they too go in wide words.
__device__ inline void scatter_records(const gc_launch_params &job) {
    const unsigned size = job.element_size;
    const uint64_t start = warp_in_grid() * GC_SLICE_BYTES, end = job.count * size;
    uint64_t flags = 0, before = 0;
    if (start < end) {
        const uint64_t first = start / size;
        const unsigned into_first = unsigned(start - first * size),
                       into = into_first + GC_RUN_BYTES * lane_index();
        before = warp_kept_before(job, first) * size + (flag_at(job, first) ? into_first : 0);

        uint64_t element = first + into / size;
        for (int byte = -int(into % size); byte < GC_RUN_BYTES && element < job.count;
             byte += size, element++)
            if (flag_at(job, element) != job.rejects)
                flags |= low_bits(byte + size) & ~low_bits(max(byte, 0));
    }
    scatter_slice<1>(job, flags, job.rejects ? start - before : before);
}

// Calls write(element, flag, kept before it) for each element of this warp's group.
template <typename Write> __device__ inline void for_each_flag(const gc_launch_params &job, Write write) {
    const uint64_t group = warp_in_grid(), start = group * job.group_size;
    if (start >= job.count) return;
    uint64_t before = job.offsets[group];
    for (uint64_t first = start; first < min(start + job.group_size, job.count); first += 32) {
        const uint32_t flags = reinterpret_cast<const uint32_t *>(job.flags)[first / 32];
        if (first + lane_index() < job.count)
            write(first + lane_index(), flags >> lane_index() & 1,
                  before + __popcll(flags & low_bits(lane_index())));
        before += __popc(flags);
    }
}

__device__ inline void emit_index(const gc_launch_params &job) {
    for_each_flag(job, [&](uint64_t element, bool flag, uint64_t before) {
        if (flag) reinterpret_cast<uint64_t *>(job.output)[before] = job.first_index + element;
    });
}

__device__ inline void emit_mask(const gc_launch_params &job) {
    for_each_flag(job, [&](uint64_t element, bool flag, uint64_t) { job.output[element] = flag; });
}

__device__ inline void emit_scan(const gc_launch_params &job) {
    for_each_flag(job, [&](uint64_t element, bool, uint64_t before) {
        reinterpret_cast<uint64_t *>(job.output)[element] = before;
    });
}
