// One run on data that is already on the device.
#pragma once
#include "backends/gpu/gpu.h"
#include "pred/backend.h"

// Where a benchmark reads the clock between the three steps.
enum { GC_AFTER_PREDICATE, GC_AFTER_PRESCAN, GC_STEP_EVENTS };

// Cleared memory for the tiles. A run that is one launch of the fused kernel takes it in place of the
// workspace, and so needs no clearing first. The kernel clears it again, and then `is_out`.
typedef struct {
    uint8_t *memory;
    uint64_t *is_out;
    bool is_taken;
} gc_loan;

// The batch's columns and outputs, the workspace and the count are all in device memory.
typedef struct {
    const gc_batch *batch;
    uint8_t *workspace; // aligned to 16 bytes; its contents don't matter
    uint64_t *kept;
    gc_handle stream;
    const uint8_t *tables;        // the program's, if it has any
    uint32_t *out_of_range;       // in place of the batch's
    const gc_handle *step_events; // or NULL
    gc_loan *loan;                // or NULL
} gc_device_run;

// For an output that the fused kernel doesn't write itself.
static inline bool gc_pad_beforehand(const gc_gpu *gpu, const gc_task *task, const gc_device_run *run,
                                     size_t output, gc_error *error) {
    const gc_output_buffer buffer = run->batch->outputs[output];
    return !run->batch->pads || task->outputs[output].kind != GC_OUT_KEPT ||
           GC_CALL(&gpu->driver, error, cuMemsetD8Async, buffer.data, 0,
                   buffer.capacity * gc_output_item_size(task, output), run->stream);
}
