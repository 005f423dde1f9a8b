// Predicates as users write them. All of a list must hold.
#pragma once
#include "base/warning.h"
#include "pred/tree.h"

enum { GC_MAX_PREDICATE = 64 << 10, GC_MAX_NESTING = 100 };

typedef struct {
    const char *const *texts;
    size_t count;
    gc_warnings *warnings; // or NULL
    bool is_implied;       // nobody typed them, so an error points at no place in them
} gc_predicates;

// Checks the syntax alone.
bool gc_find_mentions(gc_predicates predicates, gc_mentions *mentions, gc_error *error);

bool gc_parse_predicates(gc_predicates predicates, const gc_layout *layout, gc_tree *tree, gc_error *error);
