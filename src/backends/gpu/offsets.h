// Offsets on a GPU. The kernel that emits leaves a mark for each slice, and another looks the boundaries up
// in those.
#pragma once
#include "backends/gpu/device_run.h"
#include "launch.h"

typedef struct {
    gc_slice_mark *marks;
    uint32_t slice_length, run_length;
} gc_marks;

// The bytes of workspace that they take: none if the task has no offsets.
size_t gc_marks_size(const gc_task *task, size_t slices);
// Does nothing if the batch has no room for offsets. An empty batch needs no marks.
bool gc_offsets_enqueue(const gc_gpu *gpu, const gc_task *task, const gc_device_run *run, gc_marks marks,
                        gc_error *error);
