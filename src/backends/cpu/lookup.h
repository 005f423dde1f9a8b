// A block's lookups in a table. As with the interpreter, each instruction set compiles its own copy.
#pragma once
#include "backends/cpu/kernels.h"
#include "pred/table.h"

// Keys may be read straight from a column, at any alignment.
GC_INLINE uint64_t key_at(const uint8_t *keys, size_t k) {
    return gc_load_bits(keys + k * sizeof(uint64_t), sizeof(uint64_t), false);
}

// Lists the keys that the filter lets through, with no branch to mispredict.
static size_t find_candidates(const uint64_t *table, const uint8_t *keys, size_t count,
                              uint16_t *restrict candidates) {
    const uint64_t *filter = table + gc_filter_start(table[GC_TABLE_BUCKETS]);
    const unsigned bits = gc_filter_hash_bits(table[GC_TABLE_BUCKETS]);
    uint32_t hashes[GC_BLOCK];
    for (size_t k = 0; k < count; k++)
        hashes[k] = gc_filter_hash(key_at(keys, k), bits);
    size_t found = 0;
#pragma GCC unroll 8
    for (size_t k = 0; k < count; k++) {
        candidates[found] = (uint16_t)k;
        found += gc_flag(filter, hashes[k]);
    }
    return found;
}

typedef uint64_t bucket_keys __attribute__((vector_size(16), aligned(8)));

// As gc_table_contains, for the keys listed, or for all if `listed` is NULL. Finding all the buckets first
// lets the waits for memory overlap.
GC_INLINE void search_buckets(const uint64_t *restrict table, const uint8_t *restrict keys,
                              const uint16_t *listed, size_t count, uint8_t *restrict found) {
    enum { MOST_CACHED_BUCKETS = 16 << 10 };
    const uint64_t buckets = table[GC_TABLE_BUCKETS];
    const uint64_t *firsts[GC_BLOCK], *seconds[GC_BLOCK];
    for (size_t k = 0; k < count; k++) {
        const uint64_t hash = gc_table_hash(key_at(keys, listed ? listed[k] : k), table[GC_TABLE_SEED]);
        firsts[k] = table + gc_table_bucket((uint32_t)(hash >> 32), buckets);
        seconds[k] = table + gc_table_bucket((uint32_t)hash, buckets);
        if (buckets <= MOST_CACHED_BUCKETS) continue;
        __builtin_prefetch(firsts[k]);
        __builtin_prefetch(seconds[k]);
    }
    for (size_t k = 0; k < count; k++) {
        const size_t at = listed ? listed[k] : k;
        const uint64_t key = key_at(keys, at);
        const bucket_keys matches = (bucket_keys)((*(const bucket_keys *)firsts[k] == key) |
                                                  (*(const bucket_keys *)seconds[k] == key));
        found[at] = (matches[0] | matches[1]) & 1;
    }
}

// Sets found[k] to 0 or 1. The filter is left out if it passes most of a sample. An empty table's passes
// nothing.
GC_OUT_OF_LINE void look_up(const uint64_t *table, const uint8_t *keys, size_t count, uint8_t *found) {
    enum { SAMPLE = 16 };
    uint16_t candidates[GC_BLOCK];
    if (find_candidates(table, keys, SAMPLE, candidates) > SAMPLE / 2) {
        search_buckets(table, keys, NULL, count, found);
        return;
    }
    memset(found, 0, count);
    search_buckets(table, keys, candidates, find_candidates(table, keys, count, candidates), found);
}
