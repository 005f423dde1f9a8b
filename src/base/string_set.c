// Open addressing with linear probing. A slot is 0 if free; else it holds half of its string's hash, above
// the offset of the string's bytes. So a string that is absent is seldom compared with any.
#include "base/string_set.h"

#include "base/bits.h"

#include <stdlib.h>
#include <string.h>

bool gc_unquote(gc_string inside, char quote, gc_buffer *plain, gc_error *error) {
    if (!gc_buffer_reset(plain, inside.length, error)) return false;
    plain->size = 0;
    for (size_t k = 0; k < inside.length; k++) {
        plain->data[plain->size++] = (uint8_t)inside.text[k];
        k += inside.text[k] == quote && k + 1 < inside.length && inside.text[k + 1] == quote;
    }
    return true;
}

static uint64_t mix(uint64_t value) {
    const unsigned __int128 product = (unsigned __int128)value * 0x9E3779B97F4A7C15;
    return (uint64_t)product ^ (uint64_t)(product >> 64);
}

GC_INLINE uint64_t hash_of(gc_string string) {
    uint64_t hash = mix(string.length + 1), word;
    for (; string.length >= sizeof word; string.text += sizeof word, string.length -= sizeof word) {
        memcpy(&word, string.text, sizeof word);
        hash = mix(hash ^ word);
    }
    memcpy(&word, string.text, sizeof word);
    return mix(mix(hash ^ (word & ((UINT64_C(1) << 8 * string.length) - 1))));
}

static gc_string string_at(const gc_string_set *set, uint32_t offset) {
    uint32_t length;
    memcpy(&length, set->entries.data + offset - sizeof length, sizeof length);
    return (gc_string){(const char *)set->entries.data + offset, length};
}

static uint64_t *first_slot(const gc_string_set *set, uint64_t hash) {
    return set->slots + ((hash & UINT32_MAX) * set->slot_count >> 32);
}

static uint64_t *next_slot(const gc_string_set *set, uint64_t *slot) {
    return slot + 1 == set->slots + set->slot_count ? set->slots : slot + 1;
}

// From `slot` on, the first that is free or has this hash.
GC_INLINE uint64_t *find_candidate(const gc_string_set *set, uint64_t *slot, uint64_t hash) {
    while (*slot && (*slot ^ hash) >> 32)
        slot = next_slot(set, slot);
    return slot;
}

// From a candidate on, the string's slot, or the free one where it belongs.
GC_INLINE uint64_t *find_slot(const gc_string_set *set, uint64_t *slot, gc_string string, uint64_t hash) {
    for (; *slot; slot = find_candidate(set, next_slot(set, slot), hash)) {
        const gc_string held = string_at(set, (uint32_t)*slot);
        if (held.length == string.length && memcmp(held.text, string.text, string.length) == 0) break;
    }
    return slot;
}

GC_INLINE void hash_batch(const gc_string_set *set, const gc_string *strings, size_t count,
                          uint64_t *hashes) {
    for (size_t k = 0; k < count; k++) {
        hashes[k] = hash_of(strings[k]);
        __builtin_prefetch(first_slot(set, hashes[k]));
    }
}

bool gc_string_set_add(gc_string_set *set, gc_string string, gc_error *error) {
    const uint32_t length = (uint32_t)string.length;
    const size_t end = set->entries.size + sizeof length + string.length;
    if (end > UINT32_MAX) return gc_fail(error, GC_BAD_DATA, "a list passes the limit of 4 GiB; shorten it");
    if (!gc_buffer_reserve(&set->entries, end, error)) return false;
    memcpy(set->entries.data + set->entries.size, &length, sizeof length);
    memcpy(set->entries.data + end - length, string.text, length);
    set->entries.size = end;
    set->count++;
    return true;
}

// At most half of the slots are taken, and far fewer in a small set, so that most searches end at the first.
static bool allocate_slots(gc_string_set *set, gc_error *error) {
    enum { SPARE_SLOTS = 512 };
    size_t size = (2 * set->count + SPARE_SLOTS) * sizeof *set->slots;
    set->slots = gc_allocate_pages(&size, error);
    set->slot_count = size / sizeof *set->slots;
    return set->slots && memset(set->slots, 0, size);
}

bool gc_string_set_index(gc_string_set *set, gc_error *error) {
    if (!allocate_slots(set, error)) return false;
    gc_string strings[GC_STRING_BATCH];
    uint64_t hashes[GC_STRING_BATCH];
    for (size_t first = 0, end = 0; first < set->count; first += GC_STRING_BATCH) {
        const size_t count = gc_min(set->count - first, GC_STRING_BATCH);
        for (size_t k = 0; k < count; k++) {
            strings[k] = string_at(set, (uint32_t)(end + sizeof(uint32_t)));
            end += sizeof(uint32_t) + strings[k].length;
        }
        hash_batch(set, strings, count, hashes);
        for (size_t k = 0; k < count; k++) {
            const uint64_t hash = hashes[k],
                           offset = (uint64_t)(strings[k].text - (const char *)set->entries.data);
            *find_slot(set, find_candidate(set, first_slot(set, hash), hash), strings[k], hash) =
                hash >> 32 << 32 | offset;
        }
    }
    return true;
}

void gc_string_set_release(gc_string_set *set) {
    gc_buffer_release(&set->entries);
    free(set->slots);
    *set = (gc_string_set){0};
}

void gc_string_set_find(const gc_string_set *set, const gc_string *strings, size_t count, uint8_t *found) {
    uint64_t hashes[GC_STRING_BATCH], *candidates[GC_STRING_BATCH];
    hash_batch(set, strings, count, hashes);
    for (size_t k = 0; k < count; k++) {
        candidates[k] = find_candidate(set, first_slot(set, hashes[k]), hashes[k]);
        if (*candidates[k]) __builtin_prefetch(set->entries.data + (uint32_t)*candidates[k]);
    }
    for (size_t k = 0; k < count; k++)
        found[k] = *find_slot(set, candidates[k], strings[k], hashes[k]) != 0;
}
