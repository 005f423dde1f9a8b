// Compaction of data that is already on the device: a stream, and the scratch memory for one task.
#pragma once
#include "gpu/gpu.h"

// Where --bench reads the clock: at the start, after the predicate, after the prescan, and at the end.
enum { GC_MARKS = 4 };

typedef struct {
    const gc_gpu *gpu;
    gc_kernel kernel;
    gc_task task;
    gc_handle stream;
    gc_device_buffer program, flags, offsets, published;
    uint64_t *kept; // pinned, and written by the device; valid after gc_queue_wait
    gc_device_address kept_on_device;
    uint64_t next_round;
    gc_handle marks[GC_MARKS]; // events to record, where not NULL
} gc_queue;

// As gc_batch, with the outputs; unused addresses are 0.
typedef struct {
    gc_device_address elements, mask, emitted, rejects;
    size_t count;
    uint64_t first_index;
} gc_device_batch;

// A queue must be closed even if opening it failed.
bool gc_queue_open(gc_queue *queue, const gc_gpu *gpu, gc_kernel kernel, const gc_task *task,
                   gc_error *error);
void gc_queue_close(gc_queue *queue);

// `fused` makes one pass for a range test on scalars whose kept values are all that is wanted. For any other
// job it runs the three steps of `blelloch`.
bool gc_is_single_pass(gc_kernel kernel, const gc_task *task, bool has_mask);

// These only enqueue. The count must not be 0.
bool gc_queue_compact(gc_queue *queue, const gc_device_batch *batch, gc_error *error);
// Scans 64-bit values in place, and leaves their sum in `kept`. There must be room for gc_prescan_room(count)
// of them, since each level's block sums follow the level below.
bool gc_queue_prescan(gc_queue *queue, gc_device_address values, size_t count, gc_error *error);
size_t gc_prescan_room(size_t count);

bool gc_queue_wait(const gc_queue *queue, gc_error *error);
