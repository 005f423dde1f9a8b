// The SIMD path for ordinary text. Each function leaves anything unusual to the plain path; so it has no
// errors of its own, and never disagrees.
#pragma once
#include "base/bits.h"
#include "format/sniff.h"
#include "format/text/text.h"

typedef struct {
    const char *base; // what spans count from
    const char *at, *end;
    bool at_line_start;
    uint8_t *elements;
    gc_span *spans;
    size_t count, room;
    bool follows_gap;
} gc_text_scan;

static inline gc_span gc_span_of(const gc_text_scan *scan, const char *start, size_t length) {
    return (gc_span){(uint32_t)(start - scan->base), (uint32_t)length};
}

// A quick test, which every copy of the header passes, with or without a byte-order mark.
GC_INLINE bool gc_may_repeat_header(const gc_text *text, const char *row) {
    uint64_t start;
    memcpy(&start, row, sizeof start);
    return (start & text->names_mask) == text->names_start || *row == *GC_BYTE_ORDER_MARK;
}

// As gc_cell_parse, for ordinary doubles.
typedef bool gc_cell_reader(const gc_text *text, const gc_use *use, const gc_cell *cell, uint8_t *out);

// Adds a record for each row, given their tested cells. Each goes first to `read_quickly`, if there is one.
// Returns NULL, or the place of an error.
GC_INLINE const char *gc_read_rows(const gc_text *text, const gc_cell *cell, size_t rows, gc_text_scan *scan,
                                   gc_cell_reader *read_quickly, gc_error *error) {
    const gc_use *uses = GC_ITEMS(text->uses, gc_use), *uses_end = uses + GC_COUNT(text->uses, gc_use);
    const size_t size = text->element_size;
    uint8_t *record = scan->elements + scan->count * size;
    for (size_t row = 0; row < rows; row++, record += size)
        for (const gc_use *use = uses; use < uses_end; use++, cell++) {
            uint8_t *out = record + use->field.offset;
            if (use->text_test || (read_quickly && read_quickly(text, use, cell, out)) ||
                gc_cell_parse(text, use, *cell, out, error))
                continue;
            scan->count += row;
            return cell->text;
        }
    scan->count += rows;
    return NULL;
}

struct gc_text_kernels {
    // Takes numbers from a flat array while they are ordinary and there is room.
    void (*read_flat)(const gc_text *text, gc_text_scan *scan);
    // Quotes are regular if they open at a field's very start, and close at its end on the same line. Returns
    // a byte of the first line in which they are not, or NULL. `start` must start a line.
    const char *(*find_irregular_quote)(const gc_dialect *dialect, const char *start, const char *end);
    // Splits rows while they have regular quotes and just the model's number of fields, and returns how many.
    // Fills in their tested cells and their spans, but doesn't advance.
    size_t (*split_rows)(const gc_text *text, const gc_text_scan *scan, size_t most, gc_cell *cells);
    gc_cell_reader *read_cell;
    // gc_read_rows, with read_cell inlined.
    const char *(*read_rows)(const gc_text *text, const gc_cell *cells, size_t rows, gc_text_scan *scan,
                             gc_error *error);
};

// Built for AVX2 or for NEON.
extern const gc_text_kernels gc_text_simd_kernels;

// NULL if the instruction set has none.
static inline const gc_text_kernels *gc_text_kernels_for(gc_isa isa) {
    return isa == GC_ISA_SCALAR ? NULL : &gc_text_simd_kernels;
}
