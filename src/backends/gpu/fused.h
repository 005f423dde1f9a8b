// Launches the kernel that selects, scans and scatters in one pass.
#pragma once
#include "backends/gpu/device_run.h"
#include "backends/gpu/staging.h"

typedef struct {
    gc_handle generated; // NULL if the built-in kernel serves
    gc_staging staging;
    bool holds_stages; // so that outputs can copy rows from them
    bool needs_cache;  // so it gives up warps, to leave room for the first-level cache
} gc_fused;

// Whether the task is one range test on scalars, whose kept values are all that is wanted. That needs no
// compiling.
bool gc_fused_is_built_in(const gc_task *task);
// Compiles what the task needs. The task's constants may change afterwards, but not its shape.
bool gc_fused_prepare(gc_fused *fused, const gc_gpu *gpu, const gc_task *task, gc_error *error);
size_t gc_fused_workspace_size(const gc_fused *fused, const gc_gpu *gpu, const gc_task *task, size_t count);
bool gc_fused_enqueue(const gc_fused *fused, const gc_gpu *gpu, const gc_task *task, const gc_device_run *run,
                      gc_error *error);
