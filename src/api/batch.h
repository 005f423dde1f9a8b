// A caller's batch, checked and turned into the engine's.
#pragma once
#include "api/plan.h"

// Room for a batch's lists, as long as the plan's.
typedef struct {
    gc_column *columns;
    gc_output_buffer *outputs;
    gc_indexed *indexed;
} gc_batch_lists;

bool gc_public_read_batch(const gcompact_plan *plan, const gcompact_batch *given, gc_batch_lists lists,
                          gc_batch *batch, gc_error *error);
