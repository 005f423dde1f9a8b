// Launches the three steps: predicate, prescan and scatter.
#pragma once
#include "backends/gpu/reductions.h"

size_t gc_blelloch_workspace_size(const gc_task *task, size_t count);
bool gc_blelloch_enqueue(const gc_gpu *gpu, const gc_task *task, const gc_reducers *reducers,
                         const gc_device_run *run, gc_error *error);

// Scans `count` values in place, and leaves their sum in *sum. There must be room for gc_prescan_room(count)
// of them, since each level's block sums follow the level below.
bool gc_prescan_enqueue(const gc_gpu *gpu, uint64_t *values, size_t count, uint64_t *sum, gc_handle stream,
                        gc_error *error);
size_t gc_prescan_room(size_t count);
