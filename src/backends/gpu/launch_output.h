// An output, described for the kernels that can write any.
#pragma once
#include "base/bits.h"
#include "launch.h"

#include <stdlib.h>

// Only a task with coordinates has a shape.
static inline void gc_copy_shape(const gc_task *task, const gc_batch *batch,
                                 uint64_t shape[GC_MAX_COORDINATES]) {
    for (const gc_output_spec *spec = task->outputs; spec < task->outputs + task->output_count; spec++)
        if (spec->kind == GC_OUT_COORDINATES && batch->shape) memcpy(shape, batch->shape, spec->size);
}

// `staged_at` is -1 unless the whole rows are in shared memory, where they are dense and aligned.
static inline gc_launch_output gc_launch_output_for(const gc_task *task, const gc_batch *batch, size_t output,
                                                    int32_t staged_at) {
    const gc_output_spec spec = task->outputs[output];
    gc_launch_output described = {.buffer = batch->outputs[output],
                                  .row_size = spec.size,
                                  .staged_at = staged_at,
                                  .unit = 1,
                                  .rejects = spec.kind == GC_OUT_REJECTS,
                                  .kind = (uint8_t)spec.kind};
    if (!gc_output_has_rows(spec.kind)) return described;

    const size_t size = task->row_sizes[spec.column];
    const gc_column *column =
        staged_at < 0 ? &batch->columns[spec.column] : &(gc_column){.stride = (ptrdiff_t)size};
    size_t unit = (size_t)1 << gc_lowest_bit((uintptr_t)described.buffer.data | (uintptr_t)column->data |
                                             (size_t)column->stride | size | 16);
    const size_t slice_span = (size_t)32 * GC_PROGRAM_MAX_RUN * (size_t)labs(column->stride) + size;
    if (slice_span / unit > INT32_MAX) unit = 1;
    described.rows = column->data;
    described.stride = column->stride;
    described.row_size = (uint32_t)size;
    described.unit = (uint8_t)unit;
    const size_t width = gc_max(size / unit, 2);
    const bool is_short = width * width <= UINT32_MAX / (32 * GC_PROGRAM_MAX_RUN);
    described.reciprocal = is_short ? (uint32_t)gc_divide_up(UINT64_C(1) << 32, width) : 0;
    described.has_dense_words = unit == 4 && staged_at < 0 && column->stride == (ptrdiff_t)size;
    return described;
}
