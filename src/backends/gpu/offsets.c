#include "backends/gpu/offsets.h"

#include "base/bits.h"

size_t gc_marks_size(const gc_task *task, size_t slices) {
    return gc_task_has_output(task, GC_OUT_OFFSETS) ? slices * sizeof(gc_slice_mark) : 0;
}

bool gc_offsets_enqueue(const gc_gpu *gpu, const gc_task *task, const gc_device_run *run, gc_marks marks,
                        gc_error *error) {
    const gc_batch *batch = run->batch;
    const size_t which = gc_task_find_output(task, GC_OUT_OFFSETS);
    if (which == task->output_count || batch->outputs[which].capacity == 0) return true;
    gc_offsets_params params = {marks.marks,      batch->boundaries,        batch->outputs[which],
                                batch->count,     batch->first_index,       marks.slice_length,
                                marks.run_length, task->outputs[which].size};
    if (batch->count == 0)
        return GC_CALL(&gpu->driver, error, cuMemsetD8Async, params.output.data, 0,
                       params.output.capacity * params.item_size, run->stream);
    const size_t blocks = gc_divide_up(params.output.capacity, GC_BLOCK_THREADS);
    return gc_gpu_launch(
        gpu, (gc_launch){gpu->functions.write_offsets, run->stream, blocks, .threads = GC_BLOCK_THREADS},
        (void *[]){&params}, error);
}
