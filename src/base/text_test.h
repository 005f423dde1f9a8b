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
    GC_TEXT_EQUAL_FIELD, // the reader runs this one itself
} gc_text_relation;

// A set of them is their sum.
enum { GC_ASCII = 0, GC_UTF8 = 1, GC_NOT_UTF8 = 2 };

unsigned gc_encoding_of(gc_string text);

typedef struct {
    gc_text_relation relation;
    gc_buffer pattern;
    const gc_string_set *set; // its own, unless it is given another
    gc_string_set own_set;
    size_t other_item;  // of GC_TEXT_EQUAL_FIELD
    unsigned encodings; // of the pattern, or of the set's members
    bool orders_dates;  // the pattern starts with a digit
} gc_text_test;

gc_text_test *gc_text_test_create(gc_text_relation relation, gc_error *error);
void gc_text_test_free(gc_text_test *test);

// Eight bytes past each string must be readable.

enum { GC_IN_DOUBT = 2 };

// Sets passed[k] to 0, 1 or GC_IN_DOUBT, for up to GC_STRING_BATCH strings. False if any is in doubt.
bool gc_text_test_run(const gc_text_test *test, const gc_string *strings, size_t count, uint8_t *passed);
// Sets *passed to 0 or 1, or fails if the string and the pattern can't be compared. The error has no place.
bool gc_text_test_settle(const gc_text_test *test, gc_string string, uint8_t *passed, gc_error *error);
