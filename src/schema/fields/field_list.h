// Lists of fields as users write them, such as "i, $2, pos[0], Body Mass (g), `a,b`".
#pragma once
#include "base/field_uses.h"

// Several lists count as one.
typedef struct {
    const char *const *texts;
    size_t count;
} gc_field_lists;

// One entry, without the blanks round it. It points into its list.
typedef struct {
    gc_name whole;    // as a name, without backquotes
    gc_name stem;     // that without its [k]
    size_t subscript; // the k, or SIZE_MAX
    size_t column;    // k - 1 for $k, or SIZE_MAX
    bool is_quoted;
} gc_field_entry;

// Appends to a buffer of gc_field_entry. An error shows the example.
bool gc_parse_field_list(const char *text, const char *example, gc_buffer *entries, gc_error *error);
// Whether it is this word, without backquotes.
bool gc_entry_is(const gc_field_entry *entry, const char *word);
