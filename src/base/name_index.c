#include "base/name_index.h"

#include "base/bits.h"

#include <string.h>

// A link is a name's number plus one, so that zero ends a chain.
typedef struct {
    uint32_t hash, link;
} entry;

// FNV-1a, blind to the bit that tells upper case from lower.
static uint32_t hash_of(const char *name, size_t length) {
    uint32_t hash = 2166136261;
    for (size_t k = 0; k < length; k++)
        hash = (hash ^ ((uint8_t)name[k] | 0x20)) * 16777619;
    return hash ^ hash >> 16;
}

static entry *entry_at(const gc_name_index *index, size_t number) {
    return GC_ITEMS(index->entries, entry) + number;
}

static uint32_t *bucket_of(const gc_name_index *index, uint32_t hash) {
    return GC_ITEMS(index->buckets, uint32_t) + (hash & (GC_COUNT(index->buckets, uint32_t) - 1));
}

static void link_entry(gc_name_index *index, size_t number) {
    uint32_t *bucket = bucket_of(index, entry_at(index, number)->hash);
    entry_at(index, number)->link = *bucket;
    *bucket = (uint32_t)number + 1;
}

static bool double_buckets(gc_name_index *index, gc_error *error) {
    const size_t size = gc_max(2 * index->buckets.size, 64);
    if (!gc_buffer_reserve(&index->buckets, size, error)) return false;
    memset(index->buckets.data, 0, index->buckets.size = size);
    for (size_t number = 0; number < GC_COUNT(index->entries, entry); number++)
        link_entry(index, number);
    return true;
}

bool gc_name_index_add(gc_name_index *index, const char *name, size_t length, gc_error *error) {
    const size_t number = GC_COUNT(index->entries, entry);
    if ((number == GC_COUNT(index->buckets, uint32_t) && !double_buckets(index, error)) ||
        !gc_buffer_append(&index->entries, &(entry){hash_of(name, length), 0}, sizeof(entry), error))
        return false;
    link_entry(index, number);
    return true;
}

void gc_name_index_truncate(gc_name_index *index, size_t count) {
    for (size_t left = GC_COUNT(index->entries, entry); left > count; left--) {
        *bucket_of(index, entry_at(index, left - 1)->hash) = entry_at(index, left - 1)->link;
        index->entries.size -= sizeof(entry);
    }
}

void gc_name_index_release(gc_name_index *index) {
    gc_buffer_release(&index->entries);
    gc_buffer_release(&index->buckets);
}

static size_t follow(const gc_name_index *index, uint32_t link, uint32_t hash) {
    while (link && entry_at(index, link - 1)->hash != hash)
        link = entry_at(index, link - 1)->link;
    return link ? link - 1 : GC_NO_NAME;
}

size_t gc_name_index_first(const gc_name_index *index, const char *name, size_t length) {
    if (!index->entries.size) return GC_NO_NAME;
    const uint32_t hash = hash_of(name, length);
    return follow(index, *bucket_of(index, hash), hash);
}

size_t gc_name_index_next(const gc_name_index *index, size_t number) {
    return follow(index, entry_at(index, number)->link, entry_at(index, number)->hash);
}
