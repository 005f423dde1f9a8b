// Rows of numbers between blanks, whose fields and count another format's header has declared.
#pragma once
#include "formats/text/text.h"

// The input has its layout. `lines` have been read; after the `count` rows come more, which are not parsed.
bool gc_text_open_declared(gc_input *input, const gc_open_request *request, uint64_t lines, uint64_t count,
                           uint64_t rows_after, gc_error *error);
// Passes over rows, and any blank lines among them, and adds to *lines. *is_whole says whether all were
// there.
bool gc_text_skip_rows(gc_reader *reader, uint64_t rows, uint64_t *lines, bool *is_whole, gc_error *error);
