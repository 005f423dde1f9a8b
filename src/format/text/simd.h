// The SIMD path for ordinary text. Each function gives up on anything unusual, which is then left to the
// plain path; so it never reports an error, and never disagrees.
#pragma once
#include "format/text/text.h"

typedef struct {
    const char *base; // what spans count from
    const char *at, *end;
    bool at_line_start;
    uint8_t *elements;
    gc_span *spans;
    size_t count, room;
    const char *gap; // as in gc_text_chunk
    size_t rows_before_gap;
} gc_text_scan;

static inline gc_span gc_span_of(const gc_text_scan *scan, const char *start, size_t length) {
    return (gc_span){(uint32_t)(start - scan->base), (uint32_t)length};
}

struct gc_text_kernels {
    // Takes numbers from a flat array while they are ordinary and there is room.
    void (*read_flat)(const gc_text *text, gc_text_scan *scan);
    // Quotes are regular if they open at a field's very start and close on the same line. Returns a byte of
    // the first line in which they are not, or NULL. `start` must start a line.
    const char *(*find_irregular_quote)(const gc_dialect *dialect, const char *start, const char *end);
    // Splits rows while they have regular quotes and just the model's number of fields, and returns how many.
    // Fills in their tested cells and their spans, but doesn't advance.
    size_t (*split_rows)(const gc_text *text, const gc_text_scan *scan, size_t most, gc_cell *cells);
    // As gc_cell_parse, for doubles.
    bool (*read_cell)(const gc_text *text, const gc_use *use, const gc_cell *cell, uint8_t *out);
};

// Built for AVX2 or for NEON.
extern const gc_text_kernels gc_text_simd_kernels;

// NULL if the instruction set has none.
static inline const gc_text_kernels *gc_text_kernels_for(gc_isa isa) {
    return isa == GC_ISA_SCALAR ? NULL : &gc_text_simd_kernels;
}
