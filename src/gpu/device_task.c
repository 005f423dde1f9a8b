#include "gpu/device_task.h"

#include "gpu/blelloch.h"
#include "gpu/fused.h"

bool gc_device_task_prepare(gc_device_task *self, const gc_gpu *gpu, const gc_task *task,
                            gc_gpu_method wanted, gc_error *error) {
    *self = (gc_device_task){gpu, task, gc_fused_is_built_in(task) ? wanted : GC_THREE_STEPS};
    return self->method == GC_THREE_STEPS || gpu->fused_blocks > 0 ||
           gc_fail_with_hint(error, GC_UNAVAILABLE, GC_HINT_USE_BLELLOCH,
                             "this GPU lacks the cooperative launch that the fused kernel needs");
}

size_t gc_device_task_workspace_size(const gc_device_task *self, size_t count) {
    return self->method == GC_ONE_PASS ? GC_FUSED_WORKSPACE_SIZE
                                       : gc_blelloch_workspace_size(self->task, count);
}

bool gc_device_task_enqueue(const gc_device_task *self, const gc_device_run *run, gc_error *error) {
    if (run->batch->count == 0)
        return GC_CALL(&self->gpu->driver, error, cuMemsetD8Async, run->kept, 0, sizeof *run->kept,
                       run->stream);
    return (self->method == GC_ONE_PASS ? gc_fused_enqueue : gc_blelloch_enqueue)(self->gpu, self->task, run,
                                                                                  error);
}
