// Which line, if any, is a table's header.
#pragma once
#include "format/text/header/lookahead.h"

typedef struct {
    gc_line first;   // the first that is neither blank nor a comment
    gc_line comment; // the one just above it
    gc_line header;
    bool is_named; // the header was found by the names in use
} gc_top_lines;

// Looks from `place` on, and may consume what stands above `comment`. A line that is absent doesn't exist.
bool gc_find_header(gc_lookahead *h, uint64_t place, gc_top_lines *top);
