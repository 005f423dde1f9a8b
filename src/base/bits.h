// Small integer helpers, and selection arrays: flag k is bit k % 64 of word k / 64.
#pragma once
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define GC_LENGTH(array) (sizeof(array) / sizeof *(array))
#define GC_INLINE static inline __attribute__((always_inline))

static inline uint64_t gc_min(uint64_t a, uint64_t b) {
    return a < b ? a : b;
}

static inline uint64_t gc_max(uint64_t a, uint64_t b) {
    return a > b ? a : b;
}

static inline uint64_t gc_divide_up(uint64_t value, uint64_t unit) {
    return value / unit + (value % unit != 0);
}

static inline uint64_t gc_round_up(uint64_t value, uint64_t unit) {
    return gc_divide_up(value, unit) * unit;
}

static inline uint64_t gc_low_bits(size_t count) {
    return count >= 64 ? UINT64_MAX : (UINT64_C(1) << count) - 1;
}

static inline size_t gc_popcount(uint64_t word) {
    return (size_t)__builtin_popcountll(word);
}

static inline size_t gc_lowest_bit(uint64_t word) {
    return (size_t)__builtin_ctzll(word);
}

static inline size_t gc_highest_bit(uint64_t word) {
    return 63 - (size_t)__builtin_clzll(word);
}

static inline size_t gc_flag_words(size_t count) {
    return gc_divide_up(count, 64);
}

static inline bool gc_flag(const uint64_t *flags, size_t index) {
    return flags[index / 64] >> index % 64 & 1;
}

// One word of the first `count` flags, or of their opposites, with the unused bits clear.
static inline uint64_t gc_flag_word(const uint64_t *flags, size_t word, size_t count, bool opposite) {
    return (opposite ? ~flags[word] : flags[word]) & gc_low_bits(count - word * 64);
}
