// The SIMD path for ordinary text. Each function gives up on anything unusual, which is then left to the
// plain path; so it never reports an error, and never disagrees.
#pragma once
#include "format/text/text.h"

#if defined(__x86_64__) || defined(__aarch64__)
#define GC_HAS_QUICK_TEXT 1
#else
#define GC_HAS_QUICK_TEXT 0
#endif

typedef struct {
    const char *base; // what spans count from
    const char *at, *end;
    bool at_line_start;
    uint8_t *elements;
    gc_span *spans;
    size_t count, room;
} gc_text_scan;

static inline gc_span gc_span_of(const gc_text_scan *scan, const char *start, size_t length) {
    return (gc_span){(uint32_t)(start - scan->base), (uint32_t)length};
}

// Takes numbers from a flat array while they are ordinary and there is room.
void gc_quick_flat(const gc_text *text, gc_text_scan *shared);
// Quotes are tidy if they open at a field's very start and close on the same line. Returns a byte of the
// first line in which they are not, or NULL. `start` must start a line.
const char *gc_quick_untidy_quote(char delimiter, const char *start, const char *end);
// Splits rows while they have tidy quotes and just the model's number of fields, and returns how many. Fills
// in their tested cells and their spans, but doesn't advance.
size_t gc_quick_rows(const gc_text *text, const gc_text_scan *scan, size_t most, gc_cell *cells);
// As gc_cell_parse, for doubles.
bool gc_quick_cell(const gc_text *text, const gc_use *use, const gc_cell *cell, uint8_t *out);
