#include "gpu/queue.h"

#include "gpu/tables.h"
#include "pred/compile.h"

bool gc_queue_open(gc_queue *queue, const gc_gpu *gpu, const gc_task *task, gc_gpu_method method,
                   gc_error *error) {
    *queue = (gc_queue){.task.gpu = gpu};
    if (!gc_program_check_for_gpu(&task->program, error) || !gc_gpu_attach_thread(gpu, error)) return false;
    gc_device_task_prepare(&queue->task, gpu, task, method, NULL);
    queue->kept = gpu->pinned.allocate(&gpu->pinned, sizeof *queue->kept, error);
    gc_handle stream;
    if (!queue->kept || !GC_CALL(&gpu->driver, error, cuStreamCreate, &stream, GC_CU_STREAM_NON_BLOCKING))
        return false;
    queue->stream = stream;
    return GC_CALL(&gpu->driver, error, cuMemHostGetDevicePointer, &queue->kept_on_device, queue->kept, 0) &&
           gc_tables_upload(gpu, &task->program, &queue->tables, error);
}

void gc_queue_close(gc_queue *queue) {
    const gc_gpu *gpu = queue->task.gpu;
    if (queue->stream) {
        gpu->driver.cuStreamSynchronize(queue->stream); // after a failure, work may still be in flight
        gpu->driver.cuStreamDestroy(queue->stream);
    }
    gc_device_buffer_release(gpu, &queue->workspace);
    gc_device_buffer_release(gpu, &queue->tables);
    if (queue->kept) gpu->pinned.release(&gpu->pinned, queue->kept);
}

bool gc_queue_compact(gc_queue *queue, const gc_batch *batch, gc_error *error) {
    const size_t size = gc_device_task_workspace_size(&queue->task, batch->count);
    if (size > queue->workspace.capacity) queue->last_stamp = 0;
    if (!gc_device_buffer_reserve(queue->task.gpu, &queue->workspace, size, error)) return false;
    const gc_device_run run = {batch,
                               queue->workspace.data,
                               queue->kept_on_device,
                               queue->stream,
                               queue->tables.data,
                               &queue->last_stamp,
                               queue->step_events};
    return gc_device_task_enqueue(&queue->task, &run, error);
}

bool gc_queue_wait(const gc_queue *queue, gc_error *error) {
    return GC_CALL(&queue->task.gpu->driver, error, cuStreamSynchronize, queue->stream);
}
