// What the libFuzzer targets share.
#pragma once
#include "../unit/support.h"

#include "formats/npy/header.h"

#include <stdio.h>
#include <stdlib.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

// libFuzzer saves the input that aborts.
#define DEMAND(condition)                                                                                    \
    ((condition) ? (void)0                                                                                   \
                 : (fprintf(stderr, "%s:%d: not so: %s\n", __FILE__, __LINE__, #condition), abort()))

// Fields lie in order within the record, and add up to its items.
static inline void demand_sound_layout(const gc_layout *layout) {
    size_t end = 0, items = 0;
    for (size_t k = 0; k < GC_COUNT(layout->fields, gc_field); k++) {
        const gc_field *field = GC_ITEMS(layout->fields, const gc_field) + k;
        DEMAND(field->items > 0 && field->offset >= end);
        end = field->offset + (field->type == GC_OPAQUE ? 0 : field->items * gc_type_width(field->type));
        items += field->items;
    }
    DEMAND(layout->size > 0 && layout->size <= GC_MAX_RECORD && end <= layout->size &&
           items == layout->items);
}

// Writes the header for `npy`, which must then read back as a record with the same fields as `layout`.
static inline void demand_npy_round_trip(const gc_npy *npy, const gc_layout *layout) {
    gc_error error = {0};
    gc_buffer header = {0};
    DEMAND(gc_npy_format_header(npy, &header, &error) && header.size % 64 == 0);
    const size_t preamble = header.data[6] == 1 ? 10 : 12;
    gc_npy again = {.is_utf8 = header.data[6] == 3};
    gc_layout read = {0};
    DEMAND(gc_npy_parse_dictionary((const char *)header.data + preamble, header.size - preamble, &again,
                                   &read, &error));
    read.row = gc_npy_count(&again, 1);
    DEMAND(gc_element_size(&read) == layout->size && gc_element_items(&read) == layout->items);
    for (size_t item = 0; item < layout->items; item += 1 + item / 8) {
        const gc_field ours = gc_layout_item(layout, item), theirs = gc_layout_item(&read, item);
        DEMAND((gc_is_f8(ours.type) ? GC_OPAQUE : ours.type) == theirs.type && ours.offset == theirs.offset);
        DEMAND(ours.big_endian == theirs.big_endian || gc_type_width(ours.type) == 1);
    }
    gc_layout_release(&read);
    gc_buffer_release(&again.descr);
    gc_buffer_release(&header);
}
