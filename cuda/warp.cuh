// Warp-wide sums, and a thread's place in its warp and grid.
//
// Loops in these kernels give all lanes the same number of turns where they can. The compiler then keeps what
// the lanes share in uniform registers, which leaves enough of the others to avoid spills.
#pragma once
#include "launch.h"

constexpr unsigned ALL_LANES = 0xFFFFFFFF;

__device__ inline unsigned lane_index() {
    return threadIdx.x % 32;
}

// Tells the compiler that all lanes agree, so what follows from it is computed once a warp. All lanes must
// call this, and so the two below.
__device__ inline unsigned uniform(unsigned value) {
    return __shfl_sync(ALL_LANES, value, 0);
}

__device__ inline unsigned warp_in_block() {
    return uniform(threadIdx.x / 32);
}

__device__ inline uint64_t warp_in_grid() {
    return uint64_t{blockIdx.x} * (blockDim.x / 32) + warp_in_block();
}

__device__ inline uint64_t low_bits(uint64_t count) {
    return count >= 64 ? ~uint64_t{0} : (uint64_t{1} << count) - 1;
}

// No bits for a negative count, and all for 32 or more.
__device__ inline uint32_t low_bits_32(int count) {
    return __funnelshift_lc(~0U, 0, max(count, 0));
}

__device__ inline unsigned highest_bit(uint32_t bits) {
    unsigned position;
    asm("bfind.u32 %0, %1;" : "=r"(position) : "r"(bits));
    return position;
}

__device__ inline void prefetch(const void *address) {
    asm volatile("prefetch.global.L2 [%0];" ::"l"(address));
}

// How much of [start, start + size) lies below `end`.
__device__ inline unsigned part_below(uint64_t start, unsigned size, uint64_t end) {
    return start >= end ? 0 : unsigned(min(end - start, uint64_t{size}));
}

__device__ inline unsigned count_flags(uint32_t flags) {
    return __popc(flags);
}

__device__ inline unsigned count_flags(uint64_t flags) {
    return __popcll(flags);
}

// The shuffle itself says which lanes have one that far below them, which halves the instructions.
__device__ inline unsigned warp_inclusive_sum(unsigned value) {
#pragma unroll
    for (unsigned distance = 1; distance < 32; distance *= 2)
        asm volatile("{ .reg .b32 lower; .reg .pred p; shfl.sync.up.b32 lower|p, %0, %1, 0, -1; @p add.u32 "
                     "%0, %0, lower; }"
                     : "+r"(value)
                     : "r"(distance));
    return value;
}

__device__ inline unsigned warp_sum(unsigned value) {
#if __CUDA_ARCH__ >= 800
    return __reduce_add_sync(ALL_LANES, value);
#else
    return __shfl_sync(ALL_LANES, warp_inclusive_sum(value), 31);
#endif
}

// A lane's flags, and where its kept elements stand among the warp's.
struct Selection {
    uint32_t flags;
    unsigned before, warp_total;
};

__device__ inline Selection rank_flags(uint32_t flags) {
    const unsigned count = __popc(flags), through = warp_inclusive_sum(count);
    return {flags, through - count, __shfl_sync(ALL_LANES, through, 31)};
}

// Calls `work` with a value of a type that has this size, a power of two. `possible` has a bit for each that
// it can be.
template <typename Work> __device__ inline void with_unit(unsigned size, unsigned possible, Work work) {
    if (possible & size & 16) return work(uint4{});
    if (possible & size & 8) return work(uint2{});
    if (possible & size & 4) return work(uint32_t{});
    if (possible & size & 2) return work(uint16_t{});
    work(uint8_t{});
}
