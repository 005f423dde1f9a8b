// The loops that select and pack. An instruction set's file defines the three functions that they call.
#pragma once
#include "backends/cpu/kernels.h"

// How many elements the next two take at once: a power of two, up to 64.
GC_INLINE size_t lanes_of(size_t width);
GC_INLINE uint64_t test_lanes(gc_range range, const uint8_t *keys, size_t width);
// Returns the end of the kept elements.
GC_INLINE uint8_t *pack_lanes(const uint8_t *elements, uint64_t flags, uint8_t *out, size_t width);

// The processor's own prefetching stops at each page, and while other instructions work in the cache. And
// stores that straddle two lines stall unless both are in the first-level cache already.
enum { READ_AHEAD = 4096, WRITE_AHEAD = 512 };

GC_INLINE void prefetch(const uint8_t *elements, size_t done, const uint8_t *out) {
    if (done % 64) return;
    __builtin_prefetch(elements + done + READ_AHEAD);
    __builtin_prefetch(out + WRITE_AHEAD, 1);
}

// Storing and loading flags by the byte is quicker than shifting them in and out of a word.
GC_INLINE void select_words(gc_range range, const uint8_t *keys, size_t words, uint64_t *flags,
                            size_t width) {
    const size_t lanes = lanes_of(width), group = gc_max(lanes, 8);
    for (size_t word = 0; word < words; word++, keys += 64 * width) {
#pragma GCC unroll 8
        for (size_t first = 0; first < 64; first += group) {
            uint64_t found = 0;
#pragma GCC unroll 4
            for (size_t k = 0; k < group; k += lanes)
                found |= test_lanes(range, keys + (first + k) * width, width) << k;
            memcpy((uint8_t *)&flags[word] + first / 8, &found, group / 8);
        }
    }
}

GC_INLINE uint8_t *pack_words(const uint8_t *elements, const uint64_t *flags, size_t words, uint8_t *out,
                              size_t width) {
    const size_t lanes = lanes_of(width);
    for (size_t word = 0; word < words; word++, elements += 64 * width) {
        // With the widest vectors, a word takes less time than a mispredicted branch.
        if (GC_VECTOR_BYTES < 64 && !flags[word]) continue;
#pragma GCC unroll 16
        for (size_t k = 0; k < 64; k += lanes) {
            const uint64_t group =
                gc_load_bits((const uint8_t *)&flags[word] + k / 8, gc_max(lanes / 8, 1), false);
            prefetch(elements, k * width, out);
            out = pack_lanes(elements + k * width, group >> k % 8 & gc_low_bits(lanes), out, width);
        }
    }
    return out;
}

GC_INLINE uint8_t *filter_words(gc_range range, const uint8_t *keys, const uint8_t *elements, size_t words,
                                uint8_t *out, size_t width) {
    for (size_t word = 0; word < words; word++, keys += 64 * width, elements += 64 * width) {
#pragma GCC unroll 16
        for (size_t k = 0; k < 64; k += lanes_of(width)) {
            prefetch(elements, k * width, out);
            out = pack_lanes(elements + k * width, test_lanes(range, keys + k * width, width), out, width);
        }
    }
    return out;
}

// Calls a loop with a range of which the compiler knows what can be left out: the two usual kinds, or else
// any.
#define WITH_RANGE(loop, r, width, ...)                                                                      \
    (r->big_endian || r->inverts_nan || (r->keep != gc_range_ones(width) && gc_range_needs_flip(r, width))   \
         ? loop(*r, __VA_ARGS__, width)                                                                      \
     : gc_range_needs_flip(r, width)                                                                         \
         ? loop((gc_range){UINT64_MAX, r->flip, r->low, .span = r->span}, __VA_ARGS__, width)                \
         : loop((gc_range){r->keep, 0, r->low, .span = r->span}, __VA_ARGS__, width))

// These make the table's entries.
#define GC_SELECT_FOR(width)                                                                                 \
    static void select_##width(const gc_range *range, const uint8_t *keys, size_t words, uint64_t *flags) {  \
        WITH_RANGE(select_words, range, width, keys, words, flags);                                          \
    }
#define GC_PACK_FOR(width)                                                                                   \
    static uint8_t *pack_##width(const uint8_t *elements, const uint64_t *flags, size_t words,               \
                                 uint8_t *out) {                                                             \
        return pack_words(elements, flags, words, out, width);                                               \
    }                                                                                                        \
    static uint8_t *filter_##width(const gc_range *range, const uint8_t *keys, const uint8_t *elements,      \
                                   size_t words, uint8_t *out) {                                             \
        return WITH_RANGE(filter_words, range, width, keys, elements, words, out);                           \
    }
#define GC_SPECIALISE(width) GC_SELECT_FOR(width) GC_PACK_FOR(width)
#define GC_ALL_KERNELS                                                                                       \
    ((gc_cpu_kernels){{select_1, select_2, select_4, select_8},                                              \
                      {pack_1, pack_2, pack_4, pack_8},                                                      \
                      {filter_1, filter_2, filter_4, filter_8},                                              \
                      interpret,                                                                             \
                      count_flags})
