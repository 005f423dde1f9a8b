// The three steps of a compaction, worked through on a short array for a student to follow.
#pragma once
#include "format/digest.h"

enum { GC_MOST_EXPLAINED = 64 };

// It takes what gc_explanation_append makes. NULL on failure.
gc_digest *gc_explanation_open(gc_error *error);
// Appends one element, given as a line of text, whose tabs become commas.
bool gc_explanation_append(gc_buffer *elements, gc_buffer *line, bool is_kept, gc_error *error);
// Fails if there are too many.
bool gc_explanation_check_count(size_t count, gc_error *error);
