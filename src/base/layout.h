// What one element is made of: a scalar, a record, or a row of either.
#pragma once
#include "base/name_index.h"
#include "base/types.h"

enum { GC_MAX_RECORD = 16 << 20, GC_MAX_AXES = 64 };

typedef struct {
    const uint64_t *lengths; // NULL if the format states no shape
    size_t axes;
} gc_shape;

typedef struct {
    uint32_t size; // of one item
    char type[20]; // as NumPy spells it; if empty, an item is one byte
} gc_opaque;

typedef struct {
    char *name; // NULL if it has none
    gc_type type;
    bool big_endian;
    bool is_array;  // as it is written out, even with one item, or none
    bool is_vector; // to a predicate, even with one item
    size_t offset;
    size_t items; // more than one for a sub-array
    gc_opaque opaque;
} gc_field;

size_t gc_field_width(const gc_field *field);

typedef struct {
    gc_buffer fields;      // of gc_field; padding has none
    gc_buffer first_items; // of size_t: the number of each field's first item
    gc_name_index index;   // of the fields' names, which therefore must not be changed
    size_t size;           // of one record
    size_t items;          // in one record
    size_t row;            // records in an element; 0 unless rows of an array are the elements
    bool is_complex;       // the whole record is one complex number, of floats
} gc_layout;

// Parses a comma list of [NAME:]TYPE[[N]], such as "t:u64,pos:f32[3],pad[12]".
bool gc_layout_parse(const char *text, gc_layout *layout, gc_error *error);
// Both extend the record at its end. The name is copied, and may be empty.
bool gc_layout_add_field(gc_layout *layout, const char *name, size_t name_length, gc_field field,
                         gc_error *error);
bool gc_layout_add_complex(gc_layout *layout, const char *name, size_t name_length, gc_field part,
                           gc_error *error);
// Adds the fields of `inner` from `offset` on, as `name.field`, or as whichever of the two has a name. The
// record grows if it must.
bool gc_layout_nest(gc_layout *layout, const char *name, const gc_layout *inner, size_t offset,
                    gc_error *error);
// Cuts the record back to its first `count` fields and `size` bytes.
void gc_layout_truncate(gc_layout *layout, size_t count, size_t size);
void gc_layout_release(gc_layout *layout);

size_t gc_element_size(const gc_layout *layout);
size_t gc_element_items(const gc_layout *layout);
// The number of the field that holds a record's item. *item becomes its number within that field.
size_t gc_layout_field_of(const gc_layout *layout, size_t *item);
// Item number `index` of an element, from 0, as a field of its own.
gc_field gc_layout_item(const gc_layout *layout, size_t index);
bool gc_layout_has_names(const gc_layout *layout);
bool gc_layout_has(const gc_layout *layout, gc_type type);
// Whether the records hold the same types at the same offsets, whatever their names.
bool gc_layout_has_same_items(const gc_layout *a, const gc_layout *b);

// Counts the fields of that name, exactly or else ignoring case, and gives the first one's item number.
size_t gc_layout_find(const gc_layout *layout, const char *name, size_t length, size_t *first_item,
                      size_t *items);

typedef struct {
    char text[1500];
} gc_name_list;

// The names that a predicate could use, for a message: "a, b, or $1 to $2".
gc_name_list gc_layout_list_names(const gc_layout *layout);
