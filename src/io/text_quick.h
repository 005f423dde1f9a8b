// The SIMD path for ordinary text. Each function gives up on anything unusual, which is then left to the
// plain path; so it never reports an error, and never disagrees.
#pragma once
#include "io/text.h"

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

// Takes numbers from a flat array while they are ordinary and there is room.
void gc_quick_flat(const gc_text *text, gc_text_scan *shared);
// As gc_split_row, for a row that has no quotes and just the model's number of fields.
bool gc_quick_row(const gc_text *text, const char *start, const char *end, gc_cell *cells, gc_row *row);
// As gc_parse_cell, for doubles.
bool gc_quick_cell(const gc_text *text, const gc_use *use, gc_cell cell, uint8_t *out);
