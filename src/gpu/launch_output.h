// An output, described for the kernels that can write any.
#pragma once
#include "base/bits.h"
#include "launch.h"

static inline gc_launch_output gc_launch_output_for(const gc_task *task, const gc_batch *batch,
                                                    size_t output) {
    const gc_output_spec spec = task->outputs[output];
    gc_launch_output described = {.buffer = batch->outputs[output], .kind = (uint8_t)spec.kind};
    if (!gc_output_has_rows(spec.kind)) return described;
    const gc_column *column = &batch->columns[spec.column];
    const size_t size = task->row_sizes[spec.column];
    const size_t unit =
        (size_t)1 << gc_lowest_bit((uintptr_t)described.buffer.data | (uintptr_t)column->data |
                                   (size_t)column->stride | size | 16);
    described.rows = column->data;
    described.stride = column->stride;
    described.row_size = (uint32_t)size;
    described.unit = (uint8_t)unit;
    described.reciprocal = (uint32_t)gc_divide_up(1 << 16, gc_max(size / unit, 1));
    return described;
}
