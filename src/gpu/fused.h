// Launches the kernel that selects, scans and scatters in one pass.
#pragma once
#include "gpu/device_run.h"
#include "launch.h"

enum { GC_FUSED_WORKSPACE_SIZE = sizeof(uint64_t) * GC_FUSED_HISTORY * GC_FUSED_MAX_BLOCKS };

// Whether the task is one range test on dense scalars, whose kept values are all that is wanted.
bool gc_fused_is_built_in(const gc_task *task);
bool gc_fused_enqueue(const gc_gpu *gpu, const gc_task *task, const gc_device_run *run, gc_error *error);
