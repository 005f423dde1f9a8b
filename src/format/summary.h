// The table of each field's count, NaNs, least, greatest and mean.
#pragma once
#include "format/digest.h"
#include "format/input.h"

// Chooses the fields when the user has not: the columns of a table that are tested as numbers, or else all
// that hold numbers.
bool gc_summary_choose_fields(const gc_input *input, const gc_buffer *uses, gc_projection *projection,
                              gc_error *error);
// The projection must be exact, and outlive the summary. It takes the projection's records, or what
// gc_summary_condense makes of them. NULL on failure.
gc_digest *gc_summary_open(const gc_projection *projection, gc_isa isa, bool is_for_spreadsheet,
                           gc_error *error);

// Whether the statistics of this many records take no more room than the records do.
bool gc_summary_should_condense(const gc_digest *summary, size_t count);
// Any thread may call this. With `are_whole`, the records are the input's own elements.
bool gc_summary_condense(const gc_digest *summary, const uint8_t *records, size_t count, bool are_whole,
                         gc_buffer *condensed, gc_error *error);
