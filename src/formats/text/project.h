// The chosen fields of text: copied as they were spelled, or converted to binary.
#pragma once
#include "formats/text/text.h"

// As the decoder's method `project`.
void gc_text_project(const gc_text *text, gc_chunk *chunk, gc_picked picked, const gc_projection *projection,
                     char separator, gc_buffer *encoded);
// Appends the header's lines, cut as the rows are.
bool gc_text_project_header(const gc_text *text, const gc_projection *projection, char separator,
                            gc_buffer *opening, gc_error *error);
