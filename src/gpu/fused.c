#include "gpu/fused.h"

#include "base/bits.h"

bool gc_fused_is_built_in(const gc_task *task) {
    const gc_instruction *test = gc_task_lone_test(task);
    return test && task->output_count == 1 && task->outputs->kind == GC_OUT_KEPT &&
           task->outputs->column == test->column;
}

bool gc_fused_enqueue(const gc_gpu *gpu, const gc_task *task, const gc_device_run *run, gc_error *error) {
    const gc_instruction *test = gc_task_lone_test(task);
    // A small input is spread thinly, over many multiprocessors.
    const size_t slices = gc_divide_up(run->batch->count * test->range.width, GC_SLICE_BYTES);
    const unsigned warps =
        (unsigned)gc_min(gc_max(gc_divide_up(slices, gpu->fused_blocks), 4), gpu->fused_warps);
    const unsigned blocks = (unsigned)gc_min(gc_divide_up(slices, warps), gpu->fused_blocks);
    gc_scalar_params params = {.input = run->batch->columns[test->column].data,
                               .count = run->batch->count,
                               .range = test->range,
                               .output = run->batch->outputs[0],
                               .rounds = {(uint64_t *)(void *)run->workspace, run->kept,
                                          (uint32_t)gc_divide_up(slices, (size_t)blocks * warps)}};
    return (blocks == 1 || GC_CALL(&gpu->driver, error, cuMemsetD8Async, run->workspace, 0,
                                   GC_FUSED_WORKSPACE_SIZE, run->stream)) &&
           GC_CALL(&gpu->driver, error, cuLaunchCooperativeKernel,
                   gpu->functions.fused[gc_lowest_bit(test->range.width)], blocks, 1, 1, 32 * (warps + 1), 1,
                   1, warps * GC_FUSED_WARP_BYTES, run->stream, (void *[]){&params});
}
