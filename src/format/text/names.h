// The names in a header's line.
#pragma once
#include "format/text/lookahead.h"

// Adds a field for each.
bool gc_line_add_names(const gc_lookahead *h, const gc_line *l, gc_layout *layout);
// Fails, naming the columns that the likeliest header lacks. If the search `gave_up`, the header may be
// further down.
bool gc_line_refuse_names(gc_lookahead *h, const gc_line *likeliest, bool gave_up);
// Whether a name that the predicate needs is in the line, though none is a whole field.
bool gc_line_hides_a_name(const gc_lookahead *h, const gc_line *l);
