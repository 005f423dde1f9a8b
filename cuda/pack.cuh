// Writes the kept elements of a warp's slice densely. Lanes gather them in a staging buffer that is aligned
// like the output, so that the warp stores whole 16-byte words whatever the elements' width.
#pragma once
#include "range.cuh"

// A lane's flags, and where its kept elements stand among the warp's.
struct Selection {
    uint64_t flags;
    unsigned before, warp_total;
};

__device__ inline Selection rank_flags(uint64_t flags) {
    const unsigned count = __popcll(flags), through = warp_inclusive_sum(count);
    return {flags, through - count, __shfl_sync(ALL_LANES, through, 31)};
}

// For each four flags, the permutation that closes up a word's kept bytes, and above it their count in bits.
struct ByteMoves {
    uint32_t entries[16];

    // Needs a barrier before use.
    __device__ void fill() {
        if (threadIdx.x >= 16) return;
        uint32_t selector = 0x4444;
        for (int byte = 3; byte >= 0; byte--)
            if (threadIdx.x >> byte & 1) selector = selector << 4 | byte;
        entries[threadIdx.x] = (selector & 0xFFFF) | 8 * __popc(threadIdx.x) << 16;
    }
};

// Few are kept: visit only those.
template <int WIDTH>
__device__ inline void stage_sparse(uint8_t *staging, unsigned at, const uint8_t *slice, uint64_t flags) {
    using Element = typename Sized<WIDTH>::Element;
#pragma unroll
    for (int half = 0; half < (WIDTH == 1 ? 2 : 1); half++) {
        const unsigned start = swizzle(GC_RUN_BYTES * lane_index() + 32 * half);
        for (uint32_t left = uint32_t(flags >> 32 * half); left; left &= left - 1, at += WIDTH)
            *reinterpret_cast<Element *>(staging + swizzle(at)) =
                *reinterpret_cast<const Element *>(slice + (start ^ (__ffs(left) - 1) * WIDTH));
    }
}

template <int WIDTH>
__device__ inline void stage_dense(uint8_t *staging, unsigned at, const Run &run, uint64_t flags) {
#pragma unroll
    for (int k = 0; k < GC_RUN_BYTES / WIDTH; k++) {
        if (!(uint32_t(flags) >> k & 1)) continue;
        *reinterpret_cast<typename Sized<WIDTH>::Element *>(staging + swizzle(at)) = run.element<WIDTH>(k);
        at += WIDTH;
    }
}

// Bytes are closed up in registers and stored a word at a time. A word that several lanes share is stored
// by the one that completes it; the others then add their bytes.
__device__ inline void stage_dense_bytes(uint8_t *staging, unsigned at, const Run &run, uint64_t flags,
                                         const ByteMoves &moves) {
    uint32_t bit = 8 * at, pending = 0;
#pragma unroll
    for (int k = 0; k < RUN_WORDS; k++) {
        const uint32_t move = moves.entries[flags >> 4 * k & 15];
        const uint32_t closed = permute_bytes(run.words[k], 0, move), next = bit + (move >> 16);
        pending |= __funnelshift_l(0, closed, bit);
        if ((bit ^ next) & 32) {
            *reinterpret_cast<uint32_t *>(staging + swizzle(bit / 32 * 4)) = pending;
            pending = __funnelshift_l(closed, 0, bit);
        }
        bit = next;
    }
    __syncwarp();
    const unsigned word = bit / 32 * 4;
#pragma unroll
    for (unsigned byte = 0; byte < 3; byte++)
        if (word + byte >= at && word + byte < bit / 8)
            staging[swizzle(word) + byte] = uint8_t(pending >> 8 * byte);
}

// Copies staging[begin, end) to line[begin, end).
__device__ inline void store_staged(uint8_t *line, const uint8_t *staging, unsigned begin, unsigned end) {
    for (unsigned byte = 16 * lane_index(); byte + 16 <= end; byte += 512)
        if (byte >= begin)
            *reinterpret_cast<uint4 *>(line + byte) =
                *reinterpret_cast<const uint4 *>(staging + swizzle(byte));

    // Half the lanes look after the ragged first word, half after the last.
    const unsigned word = (lane_index() < 16 ? begin : end) & ~15U, byte = word + lane_index() % 16;
    const bool is_ragged = lane_index() < 16 ? word < begin : word >= begin;
    if (is_ragged && byte >= begin && byte < end) line[byte] = staging[swizzle(byte)];
}

// On return the slice and the staging buffer are free.
template <int WIDTH>
__device__ inline void pack_slice(uint8_t *output, uint8_t *staging, const uint8_t *slice,
                                  Selection selection, const ByteMoves &moves) {
    constexpr int MOST_FOR_SPARSE = 12 / WIDTH + 1;
    if (selection.warp_total == 0) return;
    const unsigned begin = reinterpret_cast<uintptr_t>(output) % 128, at = begin + selection.before * WIDTH;
    if (__all_sync(ALL_LANES, __popcll(selection.flags) <= MOST_FOR_SPARSE))
        stage_sparse<WIDTH>(staging, at, slice, selection.flags);
    else if constexpr (WIDTH == 1)
        stage_dense_bytes(staging, at, Run(slice), selection.flags, moves);
    else
        stage_dense<WIDTH>(staging, at, Run(slice), selection.flags);
    __syncwarp();
    store_staged(output - begin, staging, begin, begin + selection.warp_total * WIDTH);
    __syncwarp();
}
