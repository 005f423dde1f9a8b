// Step 2 of the Blelloch pipeline: the work-efficient exclusive prefix sum of Blelloch (1990), laid out as
// in Harris, Sengupta and Owens, "Parallel Prefix Sum (Scan) with CUDA", GPU Gems 3, chapter 39.
#pragma once
#include "launch.h"

// The sweeps' strides are powers of two, which would put a warp's entries in the same banks. Sixteen 64-bit
// entries fill the 32 banks, so one entry of padding follows every sixteen.
__host__ __device__ constexpr unsigned padded(unsigned index) {
#ifdef GC_UNPADDED_PRESCAN // only to let a profiler show what the padding saves
    return index;
#else
    return index + index / 16;
#endif
}

// Scans each block of GC_PRESCAN_BLOCK values in place, two entries a thread, and writes the block's sum.
__device__ inline void prescan_block(uint64_t *values, uint64_t count, uint64_t *block_sums) {
    constexpr unsigned N = GC_PRESCAN_BLOCK;
    __shared__ uint64_t tree[padded(N)];
    const uint64_t base = uint64_t{blockIdx.x} * N;
    const unsigned thread = threadIdx.x;

    for (unsigned entry = thread; entry < N; entry += N / 2)
        tree[padded(entry)] = base + entry < count ? values[base + entry] : 0;

    // Up-sweep: each node becomes the sum of the leaves below it.
    for (unsigned stride = 1; stride < N; stride *= 2) {
        __syncthreads();
        const unsigned right = 2 * stride * (thread + 1) - 1, left = right - stride;
        if (right < N) tree[padded(right)] += tree[padded(left)];
    }

    // Clear the root: nothing comes before the whole block.
    if (thread == 0) {
        block_sums[blockIdx.x] = tree[padded(N - 1)];
        tree[padded(N - 1)] = 0;
    }

    // Down-sweep: a left child takes its parent's value; a right child adds its sibling's sum to that.
    for (unsigned stride = N / 2; stride >= 1; stride /= 2) {
        __syncthreads();
        const unsigned right = 2 * stride * (thread + 1) - 1, left = right - stride;
        if (right < N) {
            const uint64_t left_sum = tree[padded(left)], parent = tree[padded(right)];
            tree[padded(left)] = parent;
            tree[padded(right)] = parent + left_sum;
        }
    }
    __syncthreads();

    for (unsigned entry = thread; entry < N; entry += N / 2)
        if (base + entry < count) values[base + entry] = tree[padded(entry)];
}

// Once the block sums have been scanned in their turn, each is what its block lacks.
__device__ inline void add_block_offset(uint64_t *values, uint64_t count, const uint64_t *block_offsets) {
    const uint64_t base = uint64_t{blockIdx.x} * GC_PRESCAN_BLOCK, offset = block_offsets[blockIdx.x];
    for (unsigned entry = threadIdx.x; entry < GC_PRESCAN_BLOCK; entry += GC_PRESCAN_THREADS)
        if (base + entry < count) values[base + entry] += offset;
}
