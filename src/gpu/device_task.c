#include "gpu/device_task.h"

#include "gpu/blelloch.h"

void gc_device_task_prepare(gc_device_task *self, const gc_gpu *gpu, const gc_task *task,
                            gc_gpu_method wanted, gc_error *why_not) {
    *self = (gc_device_task){.gpu = gpu, .task = task, .method = wanted};
    if (wanted == GC_ONE_PASS &&
        !gc_fused_prepare(&self->fused, gpu, task, why_not ? why_not : &(gc_error){0}))
        self->method = GC_THREE_STEPS;
}

size_t gc_device_task_workspace_size(const gc_device_task *self, size_t count) {
    return self->method == GC_ONE_PASS ? gc_fused_workspace_size(self->task, count)
                                       : gc_blelloch_workspace_size(self->task, count);
}

bool gc_device_task_enqueue(const gc_device_task *self, const gc_device_run *run, gc_error *error) {
    if (run->batch->count == 0)
        return GC_CALL(&self->gpu->driver, error, cuMemsetD8Async, run->kept, 0, sizeof *run->kept,
                       run->stream);
    return self->method == GC_ONE_PASS ? gc_fused_enqueue(&self->fused, self->gpu, self->task, run, error)
                                       : gc_blelloch_enqueue(self->gpu, self->task, run, error);
}
