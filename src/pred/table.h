// Builds the tables that program.h describes.
#pragma once
#include "base/bits.h"
#include "base/buffer.h"
#include "pred/program.h"

// Appends a table to `tables`, and gives the word at which it starts. Keys may repeat.
bool gc_table_append(gc_buffer *tables, const uint64_t *keys, size_t count, size_t *start, gc_error *error);

// A table's filter has a bit set for each key's hash, among 12 to 24 bits a key. It turns most other keys
// away for less work than the buckets take, and stays in a cache that they outgrow.
static inline unsigned gc_filter_hash_bits(uint64_t buckets) {
    return (unsigned)gc_min(gc_highest_bit(buckets | 128) + 5, 32);
}

// Its products have 32 bits, which vectors can multiply.
static inline uint32_t gc_filter_hash(uint64_t key, unsigned bits) {
    return ((uint32_t)key * 0x9E3779B1U + (uint32_t)(key >> 32) * 0x85EBCA77U) >> (32 - bits);
}

// The word at which it starts.
static inline size_t gc_filter_start(uint64_t buckets) {
    return GC_TABLE_SLOTS + 2 * buckets;
}
