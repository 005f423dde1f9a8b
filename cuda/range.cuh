// The range test on a lane's run: one flag an element.
#pragma once
#include "slice.cuh"

// The raw instruction, unlike __byte_perm, can spread a byte's sign, and ignores the selector's top half.
__device__ inline uint32_t permute_bytes(uint32_t low, uint32_t high, uint32_t selector) {
    uint32_t result;
    asm("prmt.b32 %0, %1, %2, %3;" : "=r"(result) : "r"(low), "r"(high), "r"(selector));
    return result;
}

// Bit by bit. Written with & and |, it compiles to three instructions.
__device__ inline uint32_t majority(uint32_t a, uint32_t b, uint32_t c) {
    uint32_t result;
    asm("lop3.b32 %0, %1, %2, %3, 0xE8;" : "=r"(result) : "r"(a), "r"(b), "r"(c));
    return result;
}

// Narrow elements are tested a word at a time. A key is in the range if it has passed just one of the
// range's two ends (or both or neither, for a range that wraps round).
template <int WIDTH, bool FLIPS, bool INVERTS_NAN = false>
__device__ inline uint64_t test_narrow_run(const Run &run, const gc_range &range) {
    constexpr uint32_t ONES = WIDTH == 1 ? 0x01010101 : 0x00010001, TOPS = ONES << (8 * WIDTH - 1);
    constexpr uint32_t GATHER_TOPS = WIDTH == 1 ? 0x00204081 : 0x00008001;
    constexpr int PER_WORD = 4 / WIDTH;
    using Key = typename Sized<WIDTH>::Element;
    const uint32_t low = uint32_t(range.low) * ONES, past = Key(range.low + range.span + 1) * ONES;
    const uint32_t keep = uint32_t(range.keep) * ONES, flip = uint32_t(range.flip) * ONES;

    // Each element's top bit says key >= bound. The other bits are compared by a sum that can't carry out.
    const auto at_least = [](uint32_t key, uint32_t bound) {
        const uint32_t rest = (key & ~TOPS) + (TOPS - (bound & ~TOPS));
        return majority(key, rest, ~bound);
    };

    uint32_t halves[2] = {0, 0};
#pragma unroll
    for (int k = RUN_WORDS - 1; k >= 0; k--) {
        uint32_t key = run.words[k] & keep;
        if (FLIPS) key ^= permute_bytes(key, 0, WIDTH == 1 ? 0xBA98 : 0xBB99) & flip;
        // That NaN is the one byte that has its top bit and no other.
        const uint32_t inverted = INVERTS_NAN ? run.words[k] & ~((run.words[k] & ~TOPS) + ~TOPS) : 0;
        const uint32_t tops = (at_least(key, low) ^ at_least(key, past) ^ inverted) & TOPS;
        uint32_t &half = halves[k * PER_WORD / 32];
        half = __funnelshift_l(tops * GATHER_TOPS, half, PER_WORD);
    }
    return (uint64_t{halves[1]} << 32 | halves[0]) ^ (past < low ? ~uint64_t{0} : 0);
}

template <int WIDTH> __device__ inline uint64_t test_wide_run(const Run &run, const gc_range &range) {
    using Key = typename Sized<WIDTH>::Element;

    uint32_t flags = 0;
#pragma unroll
    for (int k = 0; k < GC_RUN_BYTES / WIDTH; k++) {
        Key key = run.element<WIDTH>(k) & Key(range.keep);
        key ^= -(key >> (8 * WIDTH - 1)) & Key(range.flip);
        if (key - Key(range.low) <= Key(range.span)) flags |= 1U << k;
    }
    return flags;
}

template <int WIDTH> __device__ inline void swap_bytes(Run &run) {
#pragma unroll
    for (int k = 0; k < RUN_WORDS; k += 2) {
        const uint32_t first = run.words[k], second = run.words[k + 1];
        run.words[k] = permute_bytes(first, second, WIDTH == 2 ? 0x2301 : WIDTH == 4 ? 0x0123 : 0x4567);
        run.words[k + 1] = permute_bytes(second, first, WIDTH == 2 ? 0x2301 : WIDTH == 4 ? 0x0123 : 0x4567);
    }
}

// Flags past the run's last element are arbitrary.
template <int WIDTH> __device__ inline uint64_t test_run(SharedAddress slice, const gc_range &range) {
    Run run(slice);
    if (WIDTH > 1 && range.big_endian) swap_bytes<WIDTH>(run);
    if constexpr (WIDTH == 1)
        return range.inverts_nan                ? test_narrow_run<1, true, true>(run, range)
               : gc_range_needs_flip(&range, 1) ? test_narrow_run<1, true>(run, range)
                                                : test_narrow_run<1, false>(run, range);
    else if constexpr (WIDTH == 2)
        return test_narrow_run<2, true>(run, range);
    else
        return test_wide_run<WIDTH>(run, range);
}
