// A test of a field's text, byte by byte. A predicate asks for it, and a table's reader runs it.
#pragma once
#include "base/string_set.h"

// Of the field to the pattern.
typedef enum {
    GC_TEXT_EQUAL,
    GC_TEXT_LESS,
    GC_TEXT_LESS_EQUAL,
    GC_TEXT_GREATER,
    GC_TEXT_GREATER_EQUAL,
    GC_TEXT_CONTAINS,
    GC_TEXT_STARTS_WITH,
    GC_TEXT_ENDS_WITH,
    GC_TEXT_IN_SET,
} gc_text_relation;

typedef struct {
    gc_text_relation relation;
    gc_buffer pattern;
    const gc_string_set *set; // its own, unless it is given another
    gc_string_set own_set;
} gc_text_test;

gc_text_test *gc_text_test_create(gc_text_relation relation, gc_error *error);
void gc_text_test_free(gc_text_test *test);

// Sets passed[k] to 0 or 1, for up to GC_STRING_BATCH strings. Eight bytes past each must be readable.
void gc_text_test_run(const gc_text_test *test, const gc_string *strings, size_t count, uint8_t *passed);
