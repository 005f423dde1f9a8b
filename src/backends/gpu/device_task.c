#include "backends/gpu/device_task.h"

#include "backends/gpu/blelloch.h"
#include "backends/gpu/store.h"
#include "pred/compile.h"

// A multiple of 16.
static size_t tables_size(const gc_device_task *self) {
    return self->task->program.table_words * sizeof(uint64_t);
}

bool gc_device_task_open(gc_device_task *self, const gc_gpu *gpu, const gc_task *task, gc_gpu_method wanted,
                         gc_error *why_not, gc_error *error) {
    *self = (gc_device_task){.gpu = gpu, .task = task, .method = wanted};
    if (!gc_program_check_for_gpu(&task->program, error)) return false;
    if (wanted == GC_ONE_PASS &&
        !gc_fused_prepare(&self->fused, gpu, task, why_not ? why_not : &(gc_error){0}))
        self->method = GC_THREE_STEPS;
    return tables_size(self) == 0 ||
           (gc_device_buffer_reserve(gpu, &self->tables, tables_size(self), error) &&
            GC_CALL(&gpu->driver, error, cuMemcpyHtoDAsync, self->tables.data, task->program.tables,
                    tables_size(self), GC_CU_STREAM_PER_THREAD) &&
            GC_CALL(&gpu->driver, error, cuStreamSynchronize, GC_CU_STREAM_PER_THREAD));
}

void gc_device_task_close(gc_device_task *self) {
    gc_device_buffer_release(self->gpu, &self->tables);
}

size_t gc_device_task_workspace_size(const gc_device_task *self, size_t count) {
    return tables_size(self) + (self->method == GC_ONE_PASS
                                    ? gc_fused_workspace_size(&self->fused, self->task, count)
                                    : gc_blelloch_workspace_size(self->task, count));
}

// A graph may outlive the task's tables, so a run that is being captured writes its own to its workspace.
static bool find_tables(const gc_device_task *self, gc_device_run *run, gc_error *error) {
    const size_t size = tables_size(self);
    uint8_t *room = run->workspace;
    int is_capturing = 0;
    if (size && !GC_CALL(&self->gpu->driver, error, cuStreamIsCapturing, run->stream, &is_capturing))
        return false;
    run->tables = is_capturing ? room : self->tables.data;
    run->workspace += size;
    return !is_capturing ||
           gc_store_enqueue(self->gpu, room, self->task->program.tables, size, run->stream, error);
}

bool gc_device_task_enqueue(const gc_device_task *self, gc_device_run run, gc_error *error) {
    if (run.batch->count == 0)
        return GC_CALL(&self->gpu->driver, error, cuMemsetD8Async, run.kept, 0, sizeof *run.kept, run.stream);
    return find_tables(self, &run, error) &&
           (self->method == GC_ONE_PASS ? gc_fused_enqueue(&self->fused, self->gpu, self->task, &run, error)
                                        : gc_blelloch_enqueue(self->gpu, self->task, &run, error));
}
