// A projection is a choice of an element's fields, and of its position, in the order in which to write them.
#pragma once
#include "base/warning.h"
#include "schema/fields/field_list.h"
#include "schema/fields/labels.h"

// Where a chosen field starts in the input's element.
typedef struct {
    size_t item; // or GC_POSITION; if the field is an array, the position is split along the axes
    size_t offset;
} gc_origin;

// Start from zero, and set the first four.
typedef struct {
    const gc_layout *named;  // the input's element, as predicates see it
    const gc_layout *stored; // the same items, as binary
    gc_shape shape;          // of the array of elements
    bool is_exact;           // untyped text stays GC_NUMBER, with its second double
    gc_layout layout;        // the chosen fields, packed
    gc_buffer origins;       // of gc_origin: one for each of those
    size_t width;            // items of the input, up to the last that is chosen
    bool has_position, has_whole_element;
} gc_projection;

// Tells a reader of text which names and columns are chosen. Unless they must be numbers, those columns say
// nothing of a header.
bool gc_projection_find_references(gc_field_lists lists, gc_references *references, gc_error *error);

bool gc_lists_choose_only_positions(gc_field_lists lists, const gc_layout *layout, gc_error *error);

bool gc_projection_add_lists(gc_projection *projection, gc_field_lists lists, gc_error *error);
bool gc_projection_add_item(gc_projection *projection, size_t item, gc_error *error);
void gc_projection_release(gc_projection *projection);

// Which of the input's items becomes this item of the record, or GC_POSITION.
size_t gc_projection_source(const gc_projection *projection, size_t item);

// As gc_append_heading, for this item of the record.
bool gc_projection_append_heading(const gc_projection *projection, size_t item, char separator,
                                  bool is_for_spreadsheet, gc_buffer *line, gc_error *error);

static inline size_t gc_projection_count(const gc_projection *projection) {
    return GC_COUNT(projection->origins, gc_origin);
}

static inline const gc_field *gc_projection_field(const gc_projection *projection, size_t k) {
    return GC_ITEMS(projection->layout.fields, const gc_field) + k;
}

static inline gc_origin gc_projection_origin(const gc_projection *projection, size_t k) {
    return GC_ITEMS(projection->origins, const gc_origin)[k];
}
