// One batch in host memory, shared among threads. They last for the run alone, so a fork finds none.
#pragma once
#include "pred/backend.h"

// The back end must be the CPU's. With 0 for `threads`, there is one for each CPU. Nothing is written past an
// output's items.
bool gc_run_on_threads(const gc_backend *backend, const gc_task *task, const gc_batch *batch, size_t threads,
                       size_t *kept, gc_error *error);
