// Reductions in the three steps. Each is a kernel of its own, before the rest of the predicate.
#pragma once
#include "backends/gpu/device_run.h"
#include "launch.h"

// Generated kernels for a program's first reductions. The interpreter does those that have none.
typedef struct {
    const gc_program *program;
    gc_handle generated[8];
} gc_reducers;

// The task's constants may change afterwards, but not its shape.
gc_reducers gc_reducers_compile(const gc_gpu *gpu, const gc_task *task);
// The most in any of the task's reductions, whatever its constants.
uint32_t gc_most_pieces(const gc_task *task);
// `launch` is the interpreter's.
bool gc_reductions_enqueue(const gc_reducers *reducers, const gc_gpu *gpu, const gc_batch *batch,
                           gc_interpreter_params params, gc_launch launch, gc_error *error);
