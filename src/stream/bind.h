// Joins an input to a plan.
#pragma once
#include "engine/plan.h"
#include "format/input.h"

// Parses the predicates for the input's elements, which become the plan's first column.
bool gc_bind_input(gc_input *input, gc_predicates predicates, gc_plan *plan, gc_error *error);

// A chunk's elements, as that column.
static inline gc_column gc_chunk_column(const gc_input *input, const gc_chunk *chunk,
                                        const uint8_t *previous) {
    return (gc_column){chunk->elements, (ptrdiff_t)input->element_size, previous};
}
