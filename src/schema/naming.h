// Outputs whose lines start with their array's name. Any arrays may share one, under one header.
#pragma once
#include "base/buffer.h"

typedef struct gc_output gc_output;

// That of the first array to be written. Start from zero, and release the text.
typedef struct {
    bool is_set;
    gc_buffer text;
} gc_shared_header;

typedef struct {
    const char *name;         // or NULL, if lines have none
    gc_shared_header *header; // or NULL, if the array has the output to itself
} gc_naming;

// Writes the header, which may be empty, unless an earlier array has. It must then be the same.
bool gc_write_named_header(const gc_output *output, gc_buffer *header, gc_error *error);
// A view of them, which is not to be released.
gc_buffer gc_lines_after_first(const gc_buffer *text);
// For a table whose first line is its header.
bool gc_write_named_report(const gc_output *output, gc_buffer *table, gc_error *error);
