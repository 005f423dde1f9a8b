// The names that a line holds, and those that the predicate and --select use.
#pragma once
#include "format/text/header/lookahead.h"

// Adds a field for each of the line's.
bool gc_line_add_names(const gc_lookahead *h, const gc_line *l, gc_layout *layout);
// How many of those in use it has. Words such as x and floor count only if no other name is in use.
size_t gc_line_count_names(const gc_lookahead *h, const gc_line *l);
// All that must be columns; or, if there are none, any that may be.
bool gc_line_holds_names(const gc_lookahead *h, const gc_line *l);
// Whether a name that is needed is in the line, but not as a whole field.
bool gc_line_hides_a_name(const gc_lookahead *h, const gc_line *l);
// Fails, naming the columns that the likeliest header lacks.
bool gc_line_refuse_names(gc_lookahead *h, const gc_line *likeliest, bool header_may_be_lower);
