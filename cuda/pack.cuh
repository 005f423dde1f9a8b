// Writes the kept elements of a warp's slice densely. Lanes gather them in a staging buffer that is aligned
// like the output, so that the warp stores whole 16-byte words whatever the elements' width.
#pragma once
#include "range.cuh"

// Few are kept: visit only those, from both ends at once, so that two loads are in flight. A last odd
// element is simply stored twice. Returns the end of what it staged.
template <int WIDTH>
__device__ inline SharedAddress stage_sparse(SharedAddress front, SharedAddress run, uint32_t flags) {
    using Element = typename Sized<WIDTH>::Element;
    const SharedAddress end = front + __popc(flags) * WIDTH;
#pragma unroll 1
    for (SharedAddress back = end - WIDTH; flags; front += WIDTH, back -= WIDTH) {
        const uint32_t lowest = flags & -flags;
        const unsigned first = highest_bit(lowest), last = highest_bit(flags);
        const Element first_kept = shared_at<Element>(run ^ first * WIDTH);
        const Element last_kept = shared_at<Element>(run ^ last * WIDTH);
        shared_at<Element>(swizzle(front)) = first_kept;
        shared_at<Element>(swizzle(back)) = last_kept;
        flags &= ~(lowest | 1U << last);
    }
    return end;
}

template <int WIDTH> __device__ inline void stage_dense(SharedAddress at, const Run &run, uint32_t flags) {
#pragma unroll
    for (int k = 0; k < GC_RUN_BYTES / WIDTH; k++) {
        if (!(flags >> k & 1)) continue;
        shared_at<typename Sized<WIDTH>::Element>(swizzle(at)) = run.element<WIDTH>(k);
        at += WIDTH;
    }
}

// For four flags, the permutation that closes up a word's kept bytes, and above it their count in bits.
__device__ inline uint32_t byte_move(unsigned flags) {
    uint32_t selector = 0x4444;
#pragma unroll
    for (int byte = 3; byte >= 0; byte--)
        if (flags >> byte & 1) selector = selector << 4 | byte;
    return (selector & 0xFFFF) | 8 * __popc(flags & 15) << 16;
}

// Bytes are closed up in registers and stored a word at a time. A word that several lanes share is stored
// by the one that completes it; the others then add their bytes.
__device__ inline void stage_dense_bytes(SharedAddress at, const Run &run, uint64_t flags) {
    // The warp's lanes are the table of moves, and a shuffle looks it up.
    const uint32_t table_entry = byte_move(lane_index());
    SharedAddress word = at & ~3U;
    uint32_t bit = 8 * at, pending = 0;
#pragma unroll
    for (int k = 0; k < RUN_WORDS; k++) {
        const uint32_t move = __shfl_sync(ALL_LANES, table_entry, uint32_t(flags >> k / 8 * 32) >> k % 8 * 4);
        const uint32_t closed = permute_bytes(run.words[k], 0, move), next = bit + (move >> 16);
        pending |= __funnelshift_l(0, closed, bit);
        if ((bit ^ next) & 32) {
            shared_at<uint32_t>(swizzle(word)) = pending;
            pending = __funnelshift_l(closed, 0, bit);
            word += 4;
        }
        bit = next;
    }
    __syncwarp();
#pragma unroll
    for (unsigned byte = 0; byte < 3; byte++)
        if (word + byte >= at && word + byte < bit / 8)
            shared_at<uint8_t>(swizzle(word) + byte) = uint8_t(pending >> 8 * byte);
}

// Copies staging[begin, end) to line[begin, end).
__device__ inline void store_staged(uint8_t *line, SharedAddress staging, unsigned begin, unsigned end) {
    const SharedAddress from = swizzle(staging + 16 * lane_index());
    uint8_t *to = line + 16 * lane_index();
#pragma unroll
    for (unsigned row = 0; row < GC_STAGING_BYTES; row += 512) {
        const unsigned byte = row + 16 * lane_index();
        if ((row > 0 || byte >= begin) && byte + 16 <= end)
            *reinterpret_cast<uint4 *>(to + row) = shared_at<uint4>(from + row);
    }

    // Half the lanes look after the ragged first word, half after the last.
    const unsigned word = (lane_index() < 16 ? begin : end) & ~15U, byte = word + lane_index() % 16;
    const bool is_ragged = lane_index() < 16 ? word < begin : word >= begin;
    if (is_ragged && byte >= begin && byte < end) line[byte] = shared_at<uint8_t>(swizzle(staging + byte));
}

// Writes from item `offset` of the output on. On return the slice and the staging buffer are free.
template <int WIDTH>
__device__ inline void pack_slice(const gc_output_buffer &buffer, uint64_t offset, SharedAddress staging,
                                  SharedAddress slice, Selection selection) {
    constexpr int MOST_FOR_SPARSE = WIDTH == 1 ? 14 : 20 / WIDTH;
    if (selection.warp_total == 0) return;
    uint8_t *output = buffer.data + offset * WIDTH;
    // An output that is unaligned, or that this slice would overfill, is written a byte at a time.
    const bool is_aligned = reinterpret_cast<uintptr_t>(buffer.data) % WIDTH == 0;
    const bool in_words = is_aligned && offset + selection.warp_total <= buffer.capacity;
    const unsigned begin = in_words ? reinterpret_cast<uintptr_t>(output) % 128 : 0;
    const SharedAddress at = staging + begin + selection.before * WIDTH;
    if (__all_sync(ALL_LANES, __popcll(selection.flags) <= MOST_FOR_SPARSE)) {
        const SharedAddress middle = stage_sparse<WIDTH>(at, run_address(slice), uint32_t(selection.flags));
        if (WIDTH == 1) stage_sparse<WIDTH>(middle, run_address(slice) ^ 32, selection.flags >> 32);
    } else if constexpr (WIDTH == 1) {
        stage_dense_bytes(at, Run(slice), selection.flags);
    } else {
        stage_dense<WIDTH>(at, Run(slice), uint32_t(selection.flags));
    }
    __syncwarp();
    if (in_words) {
        store_staged(output - begin, staging, begin, begin + selection.warp_total * WIDTH);
    } else {
        const unsigned size = part_below(offset, selection.warp_total, buffer.capacity) * WIDTH;
#pragma unroll 1
        for (unsigned row = 0; row < size; row += 32)
            if (const unsigned byte = row + lane_index(); byte < size)
                output[byte] = shared_at<uint8_t>(swizzle(staging + byte));
    }
    __syncwarp();
}
