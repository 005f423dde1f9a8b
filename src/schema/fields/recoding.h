// Rewrites packed elements for a format that lacks their types, their byte order or their padding.
#pragma once
#include "base/layout.h"

// Start from zero, and set the first.
typedef struct {
    size_t from_size, to_size; // of an element
    gc_buffer steps;
    bool changes_items;
} gc_recoding;

// Appends an item to the new element. Its type must be the old one, or a float that is at least as wide, or
// u8 for a bool. An integer is cut to its low `width` bytes.
bool gc_recoding_add(gc_recoding *recoding, gc_field from, gc_type type, size_t width, bool big_endian,
                     gc_error *error);

static inline bool gc_recoding_is_needed(const gc_recoding *recoding) {
    return recoding->changes_items || recoding->from_size != recoding->to_size;
}

// Fails at an integer that its float can't hold; `out` then has the elements before.
bool gc_recode(const gc_recoding *recoding, const gc_buffer *elements, gc_buffer *out, gc_error *error);
