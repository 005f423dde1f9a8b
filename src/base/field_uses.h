// What a predicate asks of whoever reads its input. Predicates and formats share this, and nothing else.
#pragma once
#include "base/layout.h"
#include "base/text_test.h"

typedef struct {
    const char *text;
    size_t length;
    bool is_optional; // it means something, such as x or floor, even if no field has this name
} gc_name;

// Where a predicate first needs a field of some name, for a message if there is none.
typedef struct {
    const char *predicate, *place; // NULL if none does
    bool may_be_text;              // it stands where a text would, and may have lost its quotes
} gc_name_origin;

// What a reader must know of the predicate to find a table's header, before there is a layout.
typedef struct {
    gc_buffer names;     // of gc_name, pointing into the predicates
    gc_buffer origins;   // of gc_name_origin, one for each name
    gc_name_index index; // of the names
    size_t width;        // the k of the highest $k, or 0
    bool has_vectors;    // a reduction or a slice, which needs rows as the elements
} gc_references;

// Each name is held once. A name is optional only if every use of it is.
bool gc_references_add_name(gc_references *references, gc_name name, gc_error *error);
bool gc_references_add_name_from(gc_references *references, gc_name name, gc_name_origin origin,
                                 gc_error *error);
void gc_references_release(gc_references *references);

enum { GC_FEW_CONSTANTS = 8 };

// A field that the predicate reads, and how exactly a reader of text must convert it. A field has one use as
// a number at most, and one for each test of its text.
typedef struct {
    size_t item; // its number within the element
    gc_field field;
    gc_text_test
        *text_test;      // if not NULL, the reader gives this test's result, as a bool, in place of a value
    bool is_in_vector;   // whose uses follow one another, and must lie side by side
    bool in_arithmetic;  // a double must hold it exactly
    bool needs_residual; // it is compared in a way that a double alone can't settle
    bool needs_value;    // if not, any value will do that compares with `constants` as the true one does
    size_t constant_count;
    double constants[GC_FEW_CONSTANTS];
    char quoted_form[80]; // for a message: one of its tests, respelled as a test of text; or empty
} gc_use;

// Where the values of a use lie in memory: in which column, and how far into each of its rows.
typedef struct {
    uint32_t column, offset;
} gc_location;
