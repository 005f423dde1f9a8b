// A warp's slice of the input in shared memory: loaded in coalesced 16-byte words, read back by each lane
// as one contiguous run.
#pragma once
#include "warp.cuh"

#include <cuda_pipeline_primitives.h>
#include <type_traits>

constexpr int RUN_WORDS = GC_RUN_BYTES / 4;

// An element as an unsigned integer, and the flags of a run of them.
template <int WIDTH> struct Sized;
template <> struct Sized<1> {
    using Element = uint8_t;
    using Flags = uint64_t;
};
template <> struct Sized<2> {
    using Element = uint16_t;
    using Flags = uint32_t;
};
template <> struct Sized<4> {
    using Element = uint32_t;
    using Flags = uint16_t;
};
template <> struct Sized<8> {
    using Element = uint64_t;
    using Flags = uint8_t;
};

// The same flags in registers.
template <int WIDTH> using LaneFlags = std::conditional_t<WIDTH == 1, uint64_t, uint32_t>;

// Addresses in shared memory are plain numbers, so that bit tricks on them need no base added afterwards.
// Every buffer starts at a multiple of 128.
using SharedAddress = unsigned;

__device__ inline SharedAddress address_of(const void *shared) {
    return SharedAddress(__cvta_generic_to_shared(shared));
}

template <typename T> __device__ inline T &shared_at(SharedAddress address) {
    return *static_cast<T *>(__cvta_shared_to_generic(address));
}

// Runs are 64 bytes apart, so they would all start in two banks. Permuting the 16-byte words of each
// 128-byte row spreads them over all. The pattern repeats every 512 bytes.
constexpr unsigned SWIZZLED = 0x30, UNSWIZZLED = 0;

__device__ inline SharedAddress swizzle(SharedAddress address, unsigned pattern = SWIZZLED) {
    return address ^ (address >> 3 & pattern);
}

// Byte k of this lane's run is at this address xor k.
__device__ inline SharedAddress run_address(SharedAddress slice) {
    return swizzle(slice + GC_RUN_BYTES * lane_index());
}

__device__ inline void load_bytes(SharedAddress slice, const uint8_t *input, unsigned size) {
    constexpr int DEPTH = 16;
#pragma unroll 1
    for (unsigned done = 0; done < size; done += 32 * DEPTH) {
        const int first = done + lane_index(), left = int(size) - first;
        uint8_t bytes[DEPTH];
#pragma unroll
        for (int k = 0; k < DEPTH; k++)
            bytes[k] = 32 * k < left ? __ldg(input + first + 32 * k) : 0;
#pragma unroll
        for (int k = 0; k < DEPTH; k++)
            shared_at<uint8_t>(swizzle(slice + first + 32 * k)) = bytes[k];
    }
}

// Starts the copy of the runs whose bit is set in `wanted`, as one batch of the thread's pipeline.
__device__ inline void start_loading_slice(SharedAddress stage, const gc_scalar_params &params,
                                           uint32_t slice, unsigned wanted = ALL_LANES) {
    const uint8_t *input = params.input;
    const uint64_t start = uint64_t{slice} * GC_SLICE_BYTES;
    if (slice < params.aligned_slices) {
        const uint8_t *from = input + start + 16 * lane_index();
        const SharedAddress to = swizzle(stage + 16 * lane_index());
#pragma unroll
        for (unsigned row = 0; row < GC_SLICE_BYTES; row += 512)
            if (wanted == ALL_LANES || wanted >> ((row + 16 * lane_index()) / GC_RUN_BYTES) & 1)
                __pipeline_memcpy_async(&shared_at<uint4>(to + row), from + row, 16);
    } else if (slice < params.whole_slices && reinterpret_cast<uintptr_t>(input) % 4 == 0) {
#pragma unroll
        for (unsigned row = 0; row < GC_SLICE_BYTES; row += 128)
            __pipeline_memcpy_async(&shared_at<uint32_t>(swizzle(stage + row + 4 * lane_index())),
                                    input + start + row + 4 * lane_index(), 4);
    } else {
        load_bytes(stage, input + start, part_below(start, GC_SLICE_BYTES, params.size));
    }
    __pipeline_commit();
}

// Waits for all but the latest STILL_LOADING slices.
template <int STILL_LOADING = 0> __device__ inline void finish_loading_slice() {
    __pipeline_wait_prior(STILL_LOADING);
    __syncwarp();
}

struct Run {
    uint32_t words[RUN_WORDS];

    __device__ explicit Run(SharedAddress slice) {
#pragma unroll
        for (int k = 0; k < RUN_WORDS / 4; k++) {
            const uint4 four = shared_at<uint4>(run_address(slice) ^ 16 * k);
            words[4 * k] = four.x;
            words[4 * k + 1] = four.y;
            words[4 * k + 2] = four.z;
            words[4 * k + 3] = four.w;
        }
    }

    template <int WIDTH> __device__ typename Sized<WIDTH>::Element element(int k) const {
        if constexpr (WIDTH == 8)
            return uint64_t{words[2 * k + 1]} << 32 | words[2 * k];
        else
            return typename Sized<WIDTH>::Element(words[k * WIDTH / 4] >> k * WIDTH % 4 * 8);
    }
};

// Clears the flags of this lane's run that lie past the input's end.
template <int WIDTH>
__device__ inline LaneFlags<WIDTH> present_flags(LaneFlags<WIDTH> flags, const gc_scalar_params &params,
                                                 uint32_t slice) {
    if (slice < params.whole_slices) return flags & low_bits(GC_RUN_BYTES / WIDTH);
    const uint64_t run_start = uint64_t{slice} * GC_SLICE_BYTES + GC_RUN_BYTES * lane_index();
    return flags & low_bits(part_below(run_start, GC_RUN_BYTES, params.size) / WIDTH);
}
