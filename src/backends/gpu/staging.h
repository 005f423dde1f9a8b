// Which bytes the fused kernel brings into shared memory for a generated test, and how many elements a lane
// takes. It depends on the program's shape and the rows' sizes, not on constants, strides or addresses.
#pragma once
#include "launch.h"

// A range of bytes in each row of a column.
typedef struct {
    uint32_t column, offset, size;
    uint32_t lead, staged_at; // as in gc_launch_window
} gc_row_window;

typedef struct {
    gc_row_window windows[GC_PROGRAM_MAX_WINDOWS];
    uint32_t window_count;
    uint32_t run_length, stage_bytes;
    uint32_t lanes_per_row; // as in gc_program_facts
    bool has_reductions;    // then fields are read where they lie, since a run is too long for registers
} gc_staging;

static inline uint32_t gc_field_bytes(const gc_instruction *step) {
    return step->range.width * (step->items ? step->items : 1);
}

// Fails if the tested fields are too many or too large for shared memory.
bool gc_staging_plan(const gc_program *program, const size_t *row_sizes, gc_staging *staging,
                     gc_error *error);
// The first window that holds these bytes, or NULL.
const gc_row_window *gc_staging_find(const gc_staging *staging, uint32_t column, uint32_t offset,
                                     size_t size);
