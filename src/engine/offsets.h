// Offsets on the CPU. Boundaries may lie anywhere, so they are looked up once all flags are known.
#pragma once
#include "pred/backend.h"

// As gc_run_on_threads, for a task that may have one output of offsets.
bool gc_run_with_offsets(const gc_backend *backend, const gc_task *task, const gc_batch *batch,
                         size_t threads, size_t *kept, gc_error *error);
