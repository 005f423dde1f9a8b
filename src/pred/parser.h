// Predicates as users write them. All of a list must hold.
#pragma once
#include "base/warning.h"
#include "pred/tree.h"

enum { GC_MAX_PREDICATE = 64 << 10, GC_MAX_NESTING = 100 };

typedef enum { GC_INTEGER_PARAMETER, GC_FLOAT_PARAMETER, GC_LIST_PARAMETER } gc_parameter_kind;

// It acts as a constant, with all its digits, written in its place; a list goes after `in`. Its name hides a
// word of the language, as a field's does, but must not be a field's.
//
// Both compiled programs have the same instructions for all values of one kind, but for their constants and
// ranges. The rules for types make one exception. An integer above INT64_MAX, given or computed from
// constants alone, is a u64, and so makes arithmetic with a field unsigned; below INT64_MIN, a negation is a
// float. Comparing with such a value, and `field & value` compared with a constant, are not affected.
typedef struct {
    const char *name;
    gc_parameter_kind kind;
    long double value; // holds any i64, u64 or double exactly
    gc_list list;
} gc_parameter;

typedef struct {
    const char *const *texts;
    size_t count;
    gc_warnings *warnings; // or NULL
    bool is_implied;       // nobody typed them, so an error points at no place in them
    const gc_parameter *parameters;
    size_t parameter_count;
} gc_predicates;

// Checks the syntax alone.
bool gc_find_mentions(gc_predicates predicates, gc_mentions *mentions, gc_error *error);

bool gc_parse_predicates(gc_predicates predicates, const gc_layout *layout, gc_tree *tree, gc_error *error);
