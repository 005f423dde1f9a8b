// The range test on a lane's run: one flag an element.
#pragma once
#include "slice.cuh"

// The raw instruction, unlike __byte_perm, can spread a byte's sign, and ignores the selector's top half.
__device__ inline uint32_t permute_bytes(uint32_t low, uint32_t high, uint32_t selector) {
    uint32_t result;
    asm("prmt.b32 %0, %1, %2, %3;" : "=r"(result) : "r"(low), "r"(high), "r"(selector));
    return result;
}

// Bit by bit: whether a key reaches an end, given their top bits and whether its lower ones reach the end's.
// Written with & and |, it compiles to three instructions.
__device__ inline uint32_t at_least(uint32_t key, uint32_t lower_bits_reach, uint32_t end) {
    uint32_t result;
    asm("lop3.b32 %0, %1, %2, %3, 0xD4;" : "=r"(result) : "r"(key), "r"(lower_bits_reach), "r"(end));
    return result;
}

constexpr uint32_t TOPS = 0x80808080;

// `tops_of` gives a word whose bytes' top bits are their flags, with no other bits.
template <typename TopsOf>
__device__ inline uint64_t gather_byte_flags(const Run &run, uint32_t inverts, TopsOf tops_of) {
    uint32_t halves[2] = {0, 0};
#pragma unroll
    for (int k = RUN_WORDS - 2; k >= 0; k -= 2) {
        const uint32_t eight = (tops_of(run.words[k + 1]) + (tops_of(run.words[k]) >> 4)) * 0x00204081;
        halves[k / 8] = __funnelshift_l(eight, halves[k / 8], 8);
    }
    return uint64_t{halves[1] ^ inverts} << 32 | (halves[0] ^ inverts);
}

// Narrow elements are made into keys a word at a time.
template <int WIDTH, gc_keying KEYING, typename Word>
__device__ inline Word keys_of(Word word, const gc_scalar_test &test) {
    if (KEYING == GC_MASKED || KEYING == GC_NAN_INVERTED) word &= Word(test.keep);
    if (KEYING == GC_PLAIN || KEYING == GC_MASKED) return word;
    const Word signs =
        WIDTH <= 2 ? permute_bytes(word, 0, WIDTH == 1 ? 0xBA98 : 0xBB99) : -(word >> (8 * sizeof(Word) - 1));
    return word ^ (signs & Word(test.flip));
}

// A byte is in the range if it has passed just one of the range's two ends (or both or neither, for a range
// that wraps round).
template <gc_keying KEYING>
__device__ inline uint64_t test_bytes(const Run &run, const gc_scalar_test &test) {
    return gather_byte_flags(run, test.inverts, [&](uint32_t word) {
        const uint32_t keys = keys_of<1, KEYING>(word, test);
        const auto has_passed = [&](int k) {
            return at_least(keys, (keys & ~TOPS) + test.addends[k], test.ends[k]);
        };
        // That NaN is the one byte that has its top bit and no other.
        const uint32_t inverted = KEYING == GC_NAN_INVERTED ? word & ~((word & ~TOPS) + ~TOPS) : 0;
        return (has_passed(0) ^ has_passed(1) ^ inverted) & TOPS;
    });
}

__device__ inline uint64_t test_bytes_on_one_side(const Run &run, const gc_scalar_test &test) {
    return gather_byte_flags(run, test.inverts, [&](uint32_t word) {
        return (word ^ test.ends[0]) & ((word & ~TOPS) * test.direction + test.addends[0]) & TOPS;
    });
}

// Each appends to the flags the carry out of a + b, in one instruction beyond the sum.
__device__ inline void append_carry(uint32_t &flags, uint32_t a, uint32_t b) {
    asm("{ .reg .b32 sum; add.cc.u32 sum, %1, %2; addc.u32 %0, %0, %0; }" : "+r"(flags) : "r"(a), "r"(b));
}

__device__ inline void append_carry(uint32_t &flags, uint64_t a, uint64_t b) {
    asm("{ .reg .b64 sum; add.cc.u64 sum, %1, %2; addc.u32 %0, %0, %0; }" : "+r"(flags) : "l"(a), "l"(b));
}

// A key of two bytes is tested in the top of a word, where what lies below it makes no difference.
template <int WIDTH, gc_keying KEYING>
__device__ inline uint32_t test_wider(const Run &run, const gc_scalar_test &test) {
    using Word = std::conditional_t<WIDTH == 8, uint64_t, uint32_t>;
    uint32_t outside = 0;
#pragma unroll
    for (int k = GC_RUN_BYTES / sizeof(Word) - 1; k >= 0; k--) {
        const Word keys = keys_of<WIDTH, KEYING>(run.element<sizeof(Word)>(k), test);
        append_carry(outside, keys - Word(test.low), Word(test.beyond_span));
        if (WIDTH == 2) append_carry(outside, (keys << 16) - Word(test.low), Word(test.beyond_span));
    }
    return ~outside;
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
template <int WIDTH>
__device__ inline LaneFlags<WIDTH> test_run(SharedAddress slice, const gc_scalar_params &params) {
    const gc_scalar_test &test = params.test;
    Run run(slice);
    if constexpr (WIDTH == 1) {
        return test.direction                   ? test_bytes_on_one_side(run, test)
               : test.keying == GC_FLIPPED      ? test_bytes<GC_FLIPPED>(run, test)
               : test.keying == GC_NAN_INVERTED ? test_bytes<GC_NAN_INVERTED>(run, test)
                                                : test_bytes<GC_MASKED>(run, test);
    } else {
        if (test.big_endian) swap_bytes<WIDTH>(run);
        return test.keying == GC_PLAIN     ? test_wider<WIDTH, GC_PLAIN>(run, test)
               : test.keying == GC_FLIPPED ? test_wider<WIDTH, GC_FLIPPED>(run, test)
                                           : test_wider<WIDTH, GC_MASKED>(run, test);
    }
}
