// A caller's batch, checked and turned into the engine's.
#pragma once
#include "api/arguments.h"
#include "pred/backend.h"

// `columns` and `outputs` have room for the task's.
bool gc_public_read_batch(const gc_task *task, const gcompact_batch *given, gc_column *columns,
                          gc_output_buffer *outputs, gc_batch *batch, gc_error *error);
