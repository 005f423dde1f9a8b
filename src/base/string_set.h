// Runs of bytes, and large sets of them.
#pragma once
#include "base/buffer.h"

typedef struct {
    const char *text;
    size_t length;
} gc_string;

// Replaces the buffer's contents with what stood between two quotes, in which a quote is doubled.
bool gc_unquote(gc_string inside, char quote, gc_buffer *plain, gc_error *error);

// A hash table. Start from zero, add the strings, which may repeat, and then index them.
typedef struct {
    gc_buffer entries; // each a 32-bit length, and then the bytes
    size_t count;
    uint64_t *slots;
    size_t slot_count;
} gc_string_set;

bool gc_string_set_add(gc_string_set *set, gc_string string, gc_error *error);
bool gc_string_set_index(gc_string_set *set, gc_error *error);
void gc_string_set_release(gc_string_set *set);

// Strings are looked up several at a time, so that their waits for memory overlap.
enum { GC_STRING_BATCH = 64 };

// Sets found[k] to 0 or 1 for a batch. Eight bytes past each string must be readable.
void gc_string_set_find(const gc_string_set *set, const gc_string *strings, size_t count, uint8_t *found);
