// A task made ready for data that is already on the device. Running it only enqueues work on a stream: it
// doesn't allocate, wait or compile, and so can be captured in a graph.
#pragma once
#include "backends/gpu/fused.h"

typedef enum { GC_THREE_STEPS, GC_ONE_PASS } gc_gpu_method;

typedef struct {
    const gc_gpu *gpu;
    const gc_task *task;
    gc_gpu_method method; // the one that is used
    gc_fused fused;
    gc_device_buffer tables; // the program's
} gc_device_task;

// If one pass is wanted but can't be had, the three steps are used, and `why_not` says why. It may be NULL. A
// task must be closed even if opening it failed, and when none of its work is left on a stream.
bool gc_device_task_open(gc_device_task *self, const gc_gpu *gpu, const gc_task *task, gc_gpu_method wanted,
                         gc_error *why_not, gc_error *error);
void gc_device_task_close(gc_device_task *self);
size_t gc_device_task_workspace_size(const gc_device_task *self, size_t count);
// It sets the run's `tables`.
bool gc_device_task_enqueue(const gc_device_task *self, gc_device_run run, gc_error *error);
