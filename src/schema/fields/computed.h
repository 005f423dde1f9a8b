// Fields that are computed from a stored record: a scaled number, or a run of bits.
#pragma once
#include "schema/decoder.h"

// How one item is made. With neither bits nor a scale it is copied.
typedef struct {
    size_t at;                    // in the stored record
    gc_type type;                 // of the little-endian number there
    uint8_t first_bit, bit_count; // of a u8
    bool is_scaled;               // the item is then number * scale + offset, as f64
    bool is_redundant; // another item says the same, so a conversion writes it only if it is chosen
    double scale, offset;
} gc_formula;

// A format sets the size, and adds every field of its layout with gc_computed_add_field.
typedef struct {
    size_t stored_size; // of a record; 0 if the input has no computed fields
    gc_buffer formulas; // of gc_formula: one for each item of the layout
    gc_buffer tested;   // the steps that make a record for the engine
} gc_computed;

// Takes a formula for each item. They must all give one type.
bool gc_computed_add_field(gc_computed *computed, gc_layout *layout, const char *name,
                           const gc_formula *formulas, size_t items, gc_error *error);
bool gc_computed_are_same(const gc_computed *a, const gc_computed *b);
void gc_computed_release(gc_computed *computed);

// The bits of one item of a stored record.
uint64_t gc_computed_item(const gc_computed *computed, size_t item, const uint8_t *stored);

// Lays out a record of just the fields that are tested.
bool gc_computed_bind(gc_computed *computed, const gc_use *uses, size_t count, gc_location *locations,
                      size_t *record_size, gc_error *error);
// Or leaves them where the layout has them, which is where a plan looks for those of its column.
bool gc_computed_bind_in_place(gc_computed *computed, const gc_layout *layout, const gc_location *locations,
                               size_t count, size_t column, size_t *record_size, gc_error *error);
// Makes such records of the chunk's bytes. A failure becomes the chunk's error.
void gc_computed_decode(const gc_computed *computed, size_t record_size, gc_chunk *chunk);

// Chooses every field that is not redundant.
bool gc_computed_choose_fields(const gc_computed *computed, gc_projection *projection, gc_error *error);
// Works out the steps that make one record of the chosen fields. Release `steps` afterwards.
bool gc_computed_plan(const gc_computed *computed, const gc_projection *projection, gc_buffer *steps,
                      gc_error *error);
// Sets `records` to one record for each picked element of the chunk.
bool gc_computed_project(const gc_computed *computed, const gc_buffer *steps, size_t record_size,
                         const gc_chunk *chunk, gc_picked picked, gc_buffer *records, gc_error *error);
