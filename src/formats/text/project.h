// The chosen fields of text: copied as they were spelled, or converted to binary.
#pragma once
#include "formats/text/text.h"

// As the decoder's method `project`.
void gc_text_project(const gc_text *text, gc_chunk *chunk, gc_picked picked, const gc_projection *projection,
                     char separator, gc_buffer *encoded);
// Appends the header's lines, cut as the rows are.
bool gc_text_project_header(const gc_text *text, const gc_projection *projection, char separator,
                            gc_buffer *opening, gc_error *error);
// A table keeps its own separator. A single column may have none, and then takes the output's.
char gc_text_separator(const gc_text *text, char of_output);
// Past what opens a comment, and the blanks after it.
const char *gc_past_comment_mark(const gc_dialect *dialect, const char *start);
