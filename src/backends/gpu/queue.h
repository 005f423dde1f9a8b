// A device task with a stream, a workspace and a count of its own.
#pragma once
#include "backends/gpu/device_task.h"

typedef struct {
    gc_device_task task;
    gc_handle stream;
    gc_device_buffer workspace;
    uint64_t *kept; // pinned, and written by the device; valid after gc_queue_wait
    uint64_t *kept_on_device;
    const gc_handle *step_events; // or NULL
} gc_queue;

// A queue must be closed even if opening it failed.
bool gc_queue_open(gc_queue *queue, const gc_gpu *gpu, const gc_task *task, gc_gpu_method method,
                   gc_error *error);
void gc_queue_close(gc_queue *queue);

// Only enqueues. The batch is in device memory.
bool gc_queue_compact(gc_queue *queue, const gc_batch *batch, gc_error *error);
bool gc_queue_wait(const gc_queue *queue, gc_error *error);
