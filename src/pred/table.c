#include "pred/table.h"

enum { MOST_EVICTIONS = 500, PREFETCH_AHEAD = 16 };

// The first of the key's two buckets, or the second.
static uint64_t *bucket_for(uint64_t *table, uint64_t key, bool second) {
    const uint64_t hash = gc_table_hash(key, table[GC_TABLE_SEED]);
    return table + gc_table_bucket((uint32_t)(second ? hash : hash >> 32), table[GC_TABLE_BUCKETS]);
}

// Takes a spare slot, or else the slot of a key that then goes to its other bucket.
static bool insert(uint64_t *table, uint64_t key, uint64_t spare) {
    const uint64_t *evicted_from = NULL;
    for (uint64_t evictions = 0; evictions < MOST_EVICTIONS; evictions++) {
        uint64_t *const buckets[] = {bucket_for(table, key, false), bucket_for(table, key, true)};
        for (size_t slot = 0; slot < 4; slot++) {
            if (buckets[slot % 2][slot / 2] != spare) continue;
            buckets[slot % 2][slot / 2] = key;
            return true;
        }
        uint64_t *bucket = buckets[buckets[0] == evicted_from];
        uint64_t *victim = &bucket[gc_table_hash(key, evictions) >> 63];
        const uint64_t evicted = *victim;
        *victim = key;
        key = evicted;
        evicted_from = bucket;
    }
    return false;
}

// Meanwhile the seed marks the spare slots, so it must be no key.
static bool fill(uint64_t *table, const uint64_t *keys, size_t count) {
    const uint64_t spare = table[GC_TABLE_SEED];
    uint64_t *slots = table + GC_TABLE_SLOTS;
    const size_t slot_count = 2 * table[GC_TABLE_BUCKETS];
    for (size_t k = 0; k < slot_count; k++)
        slots[k] = spare;
    for (size_t k = 0; k < count; k++) {
        const uint64_t later = keys[gc_min(k + PREFETCH_AHEAD, count - 1)];
        __builtin_prefetch(bucket_for(table, later, false));
        __builtin_prefetch(bucket_for(table, later, true));
        if (keys[k] == spare || (!gc_table_contains(table, keys[k]) && !insert(table, keys[k], spare)))
            return false;
    }
    for (size_t k = 0; k < slot_count; k++)
        slots[k] = slots[k] == spare ? keys[0] : slots[k];
    return true;
}

static size_t filter_size(uint64_t buckets) {
    return (UINT64_C(1) << gc_filter_hash_bits(buckets)) / 8;
}

static void fill_filter(uint64_t *table, const uint64_t *keys, size_t count) {
    const uint64_t buckets = table[GC_TABLE_BUCKETS];
    uint64_t *filter = memset(table + gc_filter_start(buckets), 0, filter_size(buckets));
    for (size_t k = 0; k < count; k++) {
        const uint32_t hash = gc_filter_hash(keys[k], gc_filter_hash_bits(buckets));
        filter[hash / 64] |= UINT64_C(1) << hash % 64;
    }
}

bool gc_table_append(gc_buffer *tables, const uint64_t *keys, size_t count, size_t *start, gc_error *error) {
    *start = GC_COUNT(*tables, uint64_t);
    // Two slots in three are taken, well short of the 89% at which insertions begin to fail.
    size_t buckets = count - count / 4;
    for (uint64_t attempt = 1;; attempt++, buckets += buckets / 8 + 1) {
        if (buckets > UINT32_MAX) return gc_fail(error, GC_BAD_PREDICATE, "this list is too long");
        const size_t size = (*start + gc_filter_start(buckets)) * sizeof(uint64_t) + filter_size(buckets);
        if (!gc_buffer_reserve(tables, size, error)) return false;
        uint64_t *table = GC_ITEMS(*tables, uint64_t) + *start;
        table[GC_TABLE_BUCKETS] = buckets;
        table[GC_TABLE_SEED] = gc_table_hash(attempt, 0);
        if (count > 0 && !fill(table, keys, count)) continue;
        fill_filter(table, keys, count);
        tables->size = size;
        return true;
    }
}
