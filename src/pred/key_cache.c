#include "pred/key_cache.h"

#include <pthread.h>
#include <stdlib.h>

typedef struct entry {
    gc_allocator lender; // of a buffer that starts as these tables, and gets a block of its own if it grows
    gc_type type;
    gc_lookup lookup;
    gc_buffer tables;
    struct entry *next;
} entry;

struct gc_key_cache {
    pthread_mutex_t lock;
    entry *entries;
};

gc_key_cache *gc_key_cache_open(gc_error *error) {
    gc_key_cache *cache = gc_allocate(1, sizeof *cache, error);
    if (cache) pthread_mutex_init(&cache->lock, NULL);
    return cache;
}

static void free_entry(entry *e) {
    gc_buffer_release(&e->tables);
    free(e);
}

void gc_key_cache_close(gc_key_cache *cache) {
    while (cache && cache->entries) {
        entry *first = cache->entries;
        cache->entries = first->next;
        free_entry(first);
    }
    free(cache);
}

static void *allocate_own(const gc_allocator *self, size_t size, gc_error *error) {
    (void)self;
    gc_buffer block = {0};
    return gc_buffer_reserve(&block, size, error) ? block.data : NULL;
}

static void release_own(const gc_allocator *self, void *block) {
    if (block != ((const entry *)self)->tables.data) gc_buffer_release(&(gc_buffer){.data = block});
}

static const entry *find_or_build(gc_list list, gc_type type, gc_error *error) {
    for (const entry *e = list.cache->entries; e; e = e->next)
        if (e->type == type) return e;
    entry *e = gc_allocate(1, sizeof *e, error);
    if (!e) return NULL;
    *e = (entry){{allocate_own, release_own}, type, {.list = list}, .next = list.cache->entries};
    if (gc_keys_build_tables(&e->lookup, type, &e->tables, error)) return list.cache->entries = e;
    free_entry(e);
    return NULL;
}

bool gc_key_cache_add_tables(gc_lookup *lookup, gc_type type, gc_buffer *tables, gc_error *error) {
    gc_key_cache *cache = lookup->list.cache;
    if (!cache) return gc_keys_build_tables(lookup, type, tables, error);
    pthread_mutex_lock(&cache->lock);
    const entry *e = find_or_build(lookup->list, type, error);
    pthread_mutex_unlock(&cache->lock);
    if (!e) return false;
    *lookup = e->lookup;
    for (size_t kind = 0; kind < GC_KEY_KINDS; kind++)
        lookup->tables[kind] += GC_COUNT(*tables, uint64_t);
    // A program's tables are one block, so only its first list can go without a copy.
    if (tables->data) return gc_buffer_append(tables, e->tables.data, e->tables.size, error);
    *tables = (gc_buffer){e->tables.data, e->tables.size, e->tables.size, &e->lender};
    return true;
}
