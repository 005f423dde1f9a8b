#include "backends/gpu/device_task.h"

#include "backends/gpu/blelloch.h"
#include "backends/gpu/offsets.h"
#include "backends/gpu/ptx.h"
#include "backends/gpu/store.h"
#include "pred/compile.h"

// The workspace starts with a word for `out_of_range`. Room for the tables follows, and then the method's own
// part.
enum { TABLES_START = 16 };

bool gc_device_task_open(gc_device_task *self, const gc_gpu *gpu, const gc_task *task, gc_gpu_method wanted,
                         const gc_device_task *similar, gc_error *error) {
    *self = (gc_device_task){.gpu = gpu, .task = task, .method = wanted, .reducers.program = &task->program};
    if (!gc_program_check_for_gpu(&task->program, error)) return false;
    if (similar && similar->fused.generated &&
        gc_ptx_is_same(&task->fixed_shape, &similar->task->fixed_shape))
        self->fused = similar->fused;
    else if (wanted == GC_ONE_PASS && !gc_fused_prepare(&self->fused, gpu, task, &(gc_error){0}))
        self->method = GC_THREE_STEPS;
    if (self->method != wanted) self->reducers = gc_reducers_compile(gpu, task);
    return gc_device_tables_open(&self->tables, gpu, &task->program, error);
}

void gc_device_task_close(gc_device_task *self) {
    gc_device_tables_close(&self->tables, self->gpu);
}

size_t gc_device_task_workspace_size(const gc_device_task *self, size_t count) {
    return TABLES_START + gc_tables_size(&self->task->program) +
           (self->method == GC_ONE_PASS ? gc_fused_workspace_size(&self->fused, self->gpu, self->task, count)
                                        : gc_blelloch_workspace_size(self->task, count));
}

static bool enqueue_method(const gc_device_task *self, const gc_device_run *run, gc_error *error) {
    const gc_gpu *gpu = self->gpu;
    const bool checks = self->task->checks_indices;
    const gc_launch report = {gpu->functions.report_bad_index, run->stream, .blocks = 1, .threads = 1};
    return (!checks || GC_CALL(&gpu->driver, error, cuMemsetD8Async, run->out_of_range, 0,
                               sizeof *run->out_of_range, run->stream)) &&
           (self->method == GC_ONE_PASS
                ? gc_fused_enqueue(&self->fused, gpu, self->task, run, error)
                : gc_blelloch_enqueue(gpu, self->task, &self->reducers, run, error)) &&
           (!checks ||
            gc_gpu_launch(gpu, report, (void *[]){(void *)&run->out_of_range, (void *)&run->kept}, error));
}

bool gc_device_task_enqueue(const gc_device_task *self, gc_device_run run, gc_error *error) {
    const gc_gpu *gpu = self->gpu;
    if (run.batch->count == 0)
        return GC_CALL(&gpu->driver, error, cuMemsetD8Async, run.kept, 0, sizeof *run.kept, run.stream) &&
               gc_offsets_enqueue(gpu, self->task, &run, (gc_marks){0}, error);
    const size_t tables_size = gc_tables_size(&self->task->program);
    uint8_t *room_for_tables = run.workspace + TABLES_START;
    run.out_of_range = (uint32_t *)(void *)run.workspace;
    run.workspace = room_for_tables + tables_size;
    if (self->task->checks_indices) run.loan = NULL;
    if (tables_size == 0) return enqueue_method(self, &run, error);

    // A graph may outlive the task's tables, so a run that is being captured writes its own to its workspace.
    int is_capturing = 0;
    if (!GC_CALL(&gpu->driver, error, cuStreamIsCapturing, run.stream, &is_capturing)) return false;
    run.tables = is_capturing ? room_for_tables : self->tables.data;
    if (is_capturing)
        return gc_store_enqueue(gpu, room_for_tables, self->task->program.tables, tables_size, run.stream,
                                error) &&
               enqueue_method(self, &run, error);
    // Even after a failure, some of the work may be under way.
    const bool ok = enqueue_method(self, &run, error);
    return gc_device_tables_outlast(&self->tables, gpu, run.stream, error) && ok;
}
