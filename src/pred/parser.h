// Predicates as users write them. All of a list must hold.
#pragma once
#include "pred/tree.h"

enum { GC_MAX_PREDICATE = 64 << 10, GC_MAX_NESTING = 100 };

typedef struct {
    const char *const *texts;
    size_t count;
} gc_predicates;

typedef struct {
    const char *text;
    size_t length;
    bool is_optional; // it means something, such as x or floor, even if no field has this name
} gc_name;

// What a reader must know of the predicate to find a table's header, before there is a layout.
typedef struct {
    gc_buffer names;   // of gc_name, pointing into the predicates
    gc_buffer columns; // of size_t: k - 1 for each $k
} gc_mentions;

// Checks the syntax alone.
bool gc_find_mentions(gc_predicates predicates, gc_mentions *mentions, gc_error *error);
void gc_mentions_release(gc_mentions *mentions);

bool gc_parse_predicates(gc_predicates predicates, const gc_layout *layout, gc_tree *tree, gc_error *error);
