// Writes the kept elements of a warp's slice densely. Lanes gather them in a staging buffer that is aligned
// like the output, so that the warp stores whole 16-byte words whatever the elements' width.
#pragma once
#include "range.cuh"

// The element of the last flag, if there is one; that is cleared. In C++ the tests would become branches.
template <int WIDTH> class LastKept {
    uint32_t flags_before, low, high;

  public:
    __device__ LastKept(SharedAddress run, uint32_t &flags) : flags_before(flags) {
        const unsigned last = highest_bit(flags);
        if constexpr (WIDTH == 8)
            asm volatile("{ .reg .pred p; setp.ne.u32 p, %2, 0; @p ld.shared.v2.u32 {%0, %1}, [%3]; }"
                         : "=r"(low), "=r"(high)
                         : "r"(flags), "r"(run ^ last * WIDTH)
                         : "memory");
        else
            asm volatile("{ .reg .pred p; setp.ne.u32 p, %1, 0; @p ld.shared.u%3 %0, [%2]; }"
                         : "=r"(low)
                         : "r"(flags), "r"(run ^ last * WIDTH), "n"(8 * WIDTH)
                         : "memory");
        asm("{ .reg .b32 bit; shl.b32 bit, 1, %1; xor.b32 %0, %0, bit; }" : "+r"(flags) : "r"(last));
    }

    __device__ void store(SharedAddress to) const {
        if constexpr (WIDTH == 8)
            asm volatile("{ .reg .pred p; setp.ne.u32 p, %0, 0; @p st.shared.v2.u32 [%1], {%2, %3}; }" ::"r"(
                             flags_before),
                         "r"(to), "r"(low), "r"(high)
                         : "memory");
        else
            asm volatile(
                "{ .reg .pred p; setp.ne.u32 p, %0, 0; @p st.shared.u%3 [%1], %2; }" ::"r"(flags_before),
                "r"(to), "r"(low), "n"(8 * WIDTH)
                : "memory");
    }
};

// Few are kept: visit only those. Several loads go out before the first is stored.
template <int WIDTH>
__device__ inline void stage_sparse(SharedAddress front, SharedAddress run, uint32_t flags) {
#pragma unroll 1
    for (SharedAddress back = front + __popc(flags) * WIDTH; flags; back -= 2 * WIDTH) {
        const LastKept<WIDTH> last(run, flags), before(run, flags);
        last.store(back - WIDTH);
        before.store(back - 2 * WIDTH);
    }
}

// The two halves of a run of bytes go side by side.
template <int WIDTH>
__device__ inline void stage_sparse(SharedAddress front, SharedAddress run, uint64_t flags) {
    uint32_t low = uint32_t(flags), high = flags >> 32;
#pragma unroll 1
    for (SharedAddress middle = front + __popc(low), back = middle + __popc(high); low | high;
         middle -= 2, back -= 2) {
        const LastKept<1> kept[] = {{run, low}, {run ^ 32, high}, {run, low}, {run ^ 32, high}};
        kept[0].store(middle - 1);
        kept[1].store(back - 1);
        kept[2].store(middle - 2);
        kept[3].store(back - 2);
    }
}

template <unsigned PATTERN, int WIDTH>
__device__ inline void stage_dense(SharedAddress at, const Run &run, uint32_t flags) {
#pragma unroll
    for (int k = 0; k < GC_RUN_BYTES / WIDTH; k++) {
        if (!(flags >> k & 1)) continue;
        shared_at<typename Sized<WIDTH>::Element>(swizzle(at, PATTERN)) = run.element<WIDTH>(k);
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
template <unsigned PATTERN, int WIDTH>
__device__ inline void stage_dense(SharedAddress at, const Run &run, uint64_t flags) {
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
            shared_at<uint32_t>(swizzle(word, PATTERN)) = pending;
            pending = __funnelshift_l(closed, 0, bit);
            word += 4;
        }
        bit = next;
    }
    __syncwarp();
#pragma unroll
    for (unsigned byte = 0; byte < 3; byte++)
        if (word + byte >= at && word + byte < bit / 8)
            shared_at<uint8_t>(swizzle(word, PATTERN) + byte) = uint8_t(pending >> 8 * byte);
}

// Copies staging[begin, end) to line[begin, end). `begin` is below 128.
__device__ inline void store_staged(uint8_t *line, SharedAddress staging, unsigned pattern, int begin,
                                    int end) {
    const int own = 16 * lane_index(), left = end - 15 - own;
    const uint4 *from = &shared_at<uint4>(swizzle(staging + own, pattern));
    uint4 *to = reinterpret_cast<uint4 *>(line + own);
    if (own >= begin && left > 0) *to = *from;
    if (end > 512) {
#pragma unroll
        for (int row = 512; row < GC_STAGING_BYTES; row += 512)
            if (row < left) to[row / 16] = from[row / 16];
    }

    // The first and last words may be ragged. Half the lanes write the first 16 bytes, and half the last.
    const int byte = (lane_index() < 16 ? begin : end - 32) + lane_index();
    if (byte >= begin && byte < end) line[byte] = shared_at<uint8_t>(swizzle(staging + byte, pattern));
}

// The swizzle costs two instructions a store. It pays only if the lanes would otherwise crowd into a few
// banks, as where all keep the same number.
__device__ inline bool starts_in_few_banks(SharedAddress at) {
#if __CUDA_ARCH__ >= 800
    return __popc(__reduce_or_sync(ALL_LANES, 1U << at / 4 % 32)) < 16;
#else
    return true;
#endif
}

// Writes the first `count` of the kept. On return the slice and the staging buffer are free.
template <int WIDTH>
__device__ inline void pack_slice(uint8_t *output, unsigned count, SharedAddress staging, SharedAddress slice,
                                  LaneFlags<WIDTH> flags) {
    constexpr int MOST_FOR_SPARSE = WIDTH == 1 ? 16 : 16 / WIDTH;
    const unsigned own = count_flags(flags), size = count * WIDTH;
    const bool is_aligned = reinterpret_cast<uintptr_t>(output) % WIDTH == 0;
    const unsigned begin = reinterpret_cast<uintptr_t>(output) & (128 - WIDTH);
    const SharedAddress at = staging + begin + (warp_inclusive_sum(own) - own) * WIDTH;
    unsigned pattern = UNSWIZZLED;
    if (__all_sync(ALL_LANES, own <= MOST_FOR_SPARSE)) {
        stage_sparse<WIDTH>(at, run_address(slice), flags);
    } else if (const Run run(slice); starts_in_few_banks(at)) {
        stage_dense<SWIZZLED, WIDTH>(at, run, flags);
        pattern = SWIZZLED;
    } else {
        stage_dense<UNSWIZZLED, WIDTH>(at, run, flags);
    }
    __syncwarp();
    if (is_aligned) {
        store_staged(output - begin, staging, pattern, begin, begin + size);
    } else {
#pragma unroll 1
        for (unsigned row = 0; row < size; row += 32)
            if (const unsigned byte = row + lane_index(); byte < size)
                output[byte] = shared_at<uint8_t>(swizzle(staging + begin + byte, pattern));
    }
    __syncwarp();
}
