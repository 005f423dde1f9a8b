// The GPU back end. Each thread has its own stream and pinned buffers, so while one thread reads, others
// copy in, compute, or copy out. Only what is kept comes back.
#include "base/bits.h"
#include "gpu/queue.h"
#include "pred/compile.h"

#include <stdlib.h>

typedef struct {
    gc_backend backend;
    gc_gpu *gpu;
} gpu_backend;

typedef struct {
    gc_queue queue;
    size_t previous_size; // of the element before the batch, if the program reads it
    gc_device_buffer elements, mask, emitted, rejects;
} gpu_lane;

static bool upload(gpu_lane *lane, const gc_batch *batch, gc_device_batch *on_device, gc_error *error) {
    const gc_queue *queue = &lane->queue;
    const gc_gpu *gpu = queue->gpu;
    const size_t size = batch->count * queue->task.element_size, before = lane->previous_size;
    const size_t lead = gc_round_up(before, 16), mask_size = gc_flag_words(batch->count) * sizeof(uint64_t);
    if (!gc_device_buffer_reserve(gpu, &lane->elements, lead + size, error) ||
        !gc_device_buffer_reserve(gpu, &lane->emitted,
                                  gc_emitted_size(&queue->task, batch->count, batch->count), error) ||
        (queue->task.wants_rejects && !gc_device_buffer_reserve(gpu, &lane->rejects, size, error)) ||
        (batch->mask && !gc_device_buffer_reserve(gpu, &lane->mask, mask_size, error)))
        return false;
    *on_device = (gc_device_batch){lane->elements.address + lead,
                                   batch->mask ? lane->mask.address : 0,
                                   lane->emitted.address,
                                   lane->rejects.address,
                                   batch->count,
                                   batch->first_index};
    return GC_CALL(&gpu->driver, error, upload, on_device->elements - before, batch->elements - before,
                   before + size, queue->stream) &&
           (!batch->mask ||
            GC_CALL(&gpu->driver, error, upload, on_device->mask, batch->mask, mask_size, queue->stream));
}

static bool download(const gc_queue *queue, gc_buffer *to, const gc_device_buffer *from, size_t size,
                     gc_error *error) {
    to->size = 0;
    if (size == 0) return true;
    // Pinning is slow, so leave room for later batches to keep somewhat more.
    if (size > to->capacity && !gc_buffer_reserve(to, gc_min(size + size / 8, from->capacity), error))
        return false;
    to->size = size;
    return GC_CALL(&queue->gpu->driver, error, download, to->data, from->address, size, queue->stream);
}

static bool run(gc_executor *opaque, const gc_batch *batch, gc_result *result, gc_error *error) {
    gpu_lane *lane = (gpu_lane *)opaque;
    gc_queue *queue = &lane->queue;
    const gc_task *task = &queue->task;
    gc_device_batch on_device;
    result->kept = 0;
    if (batch->count) {
        if (!upload(lane, batch, &on_device, error) || !gc_queue_compact(queue, &on_device, error) ||
            !gc_queue_wait(queue, error))
            return false;
        result->kept = *queue->kept;
    }
    const size_t rejected = task->wants_rejects ? batch->count - result->kept : 0;
    const size_t flag_words = task->wants_flags ? gc_flag_words(batch->count) : 0;
    return download(queue, &result->emitted, &lane->emitted,
                    gc_emitted_size(task, batch->count, result->kept), error) &&
           download(queue, &result->rejects, &lane->rejects, rejected * task->element_size, error) &&
           download(queue, &result->flags, &queue->flags, flag_words * sizeof(uint64_t), error) &&
           gc_queue_wait(queue, error);
}

static void close_lane(gc_executor *opaque) {
    gpu_lane *lane = (gpu_lane *)opaque;
    const gc_gpu *gpu = lane->queue.gpu;
    gc_queue_close(&lane->queue);
    gc_device_buffer_release(gpu, &lane->elements);
    gc_device_buffer_release(gpu, &lane->mask);
    gc_device_buffer_release(gpu, &lane->emitted);
    gc_device_buffer_release(gpu, &lane->rejects);
    free(lane);
}

static gc_executor *open_lane(gc_backend *self, const gc_task *task, gc_error *error) {
    gpu_lane *lane = gc_allocate(1, sizeof *lane, error);
    if (!lane) return NULL;
    lane->previous_size = gc_program_uses_previous(task->program) ? task->element_size : 0;
    if (gc_queue_open(&lane->queue, ((gpu_backend *)self)->gpu, self->kernel, task, error))
        return (gc_executor *)lane;
    close_lane((gc_executor *)lane);
    return NULL;
}

static void close_backend(gc_backend *self) {
    gc_gpu_close(((gpu_backend *)self)->gpu);
    free(self);
}

gc_backend *gc_open_gpu_backend(gc_gpu *gpu, gc_kernel kernel, gc_error *error) {
    gpu_backend *self = gc_allocate(1, sizeof *self, error);
    if (!self) {
        gc_gpu_close(gpu);
        return NULL;
    }
    *self = (gpu_backend){{kernel, &gpu->pinned, open_lane, run, close_lane, close_backend}, gpu};
    return &self->backend;
}
