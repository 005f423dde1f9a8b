#include "backends/gpu/queue.h"

#include "backends/gpu/counts.h"

bool gc_queue_open(gc_queue *queue, const gc_gpu *gpu, const gc_task *task, gc_gpu_method method,
                   gc_error *error) {
    const size_t slot = gc_take_count_slot(gpu, GC_LOANS);
    *queue = (gc_queue){.kept = gpu->counts->on_host + slot, .kept_on_device = gpu->counts->on_device + slot};
    gc_handle stream;
    if (!gc_device_task_open(&queue->task, gpu, task, method, NULL, error) ||
        !GC_CALL(&gpu->driver, error, cuStreamCreate, &stream, GC_CU_STREAM_NON_BLOCKING))
        return false;
    queue->stream = stream;
    return true;
}

void gc_queue_close(gc_queue *queue) {
    const gc_gpu *gpu = queue->task.gpu;
    if (queue->stream) {
        gpu->driver.cuStreamSynchronize(queue->stream); // after a failure, work may still be in flight
        gpu->driver.cuStreamDestroy(queue->stream);
    }
    gc_device_buffer_release(gpu, &queue->workspace);
    gc_device_task_close(&queue->task);
    gc_give_count_slot_back(gpu, (size_t)(queue->kept - gpu->counts->on_host));
}

bool gc_queue_compact(gc_queue *queue, const gc_batch *batch, gc_error *error) {
    const size_t size = gc_device_task_workspace_size(&queue->task, batch->count);
    return gc_device_buffer_reserve(queue->task.gpu, &queue->workspace, size, error) &&
           gc_run_later(&queue->task,
                        (gc_device_run){batch, queue->workspace.data, queue->kept_on_device, queue->stream,
                                        .step_events = queue->step_events},
                        error);
}

bool gc_queue_wait(const gc_queue *queue, gc_error *error) {
    return GC_CALL(&queue->task.gpu->driver, error, cuStreamSynchronize, queue->stream);
}
