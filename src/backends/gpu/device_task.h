// A task made ready for data that is already on the device. Running it only enqueues work on a stream: it
// doesn't allocate, wait or compile, and so can be captured in a graph.
#pragma once
#include "backends/gpu/fused.h"
#include "backends/gpu/reductions.h"
#include "backends/gpu/tables.h"

typedef enum { GC_THREE_STEPS, GC_ONE_PASS } gc_gpu_method;

typedef struct {
    const gc_gpu *gpu;
    const gc_task *task;
    gc_gpu_method method; // the one that is used
    gc_fused fused;
    gc_reducers reducers;
    gc_device_tables tables;
} gc_device_task;

// If one pass is wanted but can't be had, the three steps are used, with generated reductions. `similar` may
// be NULL, or an open task that differs only in its parameters' values. A task must be closed even if opening
// it failed; its work may be left on streams.
bool gc_device_task_open(gc_device_task *self, const gc_gpu *gpu, const gc_task *task, gc_gpu_method wanted,
                         const gc_device_task *similar, gc_error *error);
void gc_device_task_close(gc_device_task *self);
size_t gc_device_task_workspace_size(const gc_device_task *self, size_t count);
// It sets the run's `tables` and `out_of_range`. If an index is out of range, the count becomes UINT64_MAX.
bool gc_device_task_enqueue(const gc_device_task *self, gc_device_run run, gc_error *error);
