// Each executor has its own stream and device memory, so while one thread reads, others copy in, compute, or
// copy out. Only what is kept comes back.
#include "backends/gpu/backend.h"

#include "backends/gpu/queue.h"
#include "base/bits.h"
#include "pred/compile.h"

#include <stdlib.h>

enum { DEVICE_ALIGNMENT = 256 };

typedef struct {
    gc_backend backend;
    const gc_gpu *gpu;
    gc_gpu_method method;
} gpu_backend;

typedef struct {
    gc_executor executor;
    const gc_gpu *gpu;
    const gc_task *task;
    gc_queue queue;
    gc_device_buffer memory; // holds the batch's columns and outputs:
    gc_column *columns;
    gc_output_buffer *outputs;
    gc_buffer gathered; // a strided column, made dense
} gpu_executor;

// Places each column after room for its previous row, and then the outputs. Returns the size of them all.
static size_t lay_out(gpu_executor *self, const gc_batch *batch, uintptr_t base) {
    const gc_task *task = self->task;
    uintptr_t at = base;
    for (size_t k = 0; k < task->column_count; k++) {
        const size_t size = task->row_sizes[k];
        at = gc_round_up(at + size, DEVICE_ALIGNMENT);
        self->columns[k] = (gc_column){(const uint8_t *)at, (ptrdiff_t)size, (const uint8_t *)(at - size)};
        at += batch->count * size;
    }
    for (size_t k = 0; k < task->output_count; k++) {
        at = gc_round_up(at, DEVICE_ALIGNMENT);
        self->outputs[k] = (gc_output_buffer){
            (uint8_t *)at,
            gc_min(batch->outputs[k].capacity, gc_output_most_items(task->outputs[k].kind, batch->count))};
        at += self->outputs[k].capacity * gc_output_item_size(task, k);
    }
    return at - base;
}

static bool upload(const gpu_executor *self, const uint8_t *to, const uint8_t *from, size_t size,
                   gc_error *error) {
    return GC_CALL(&self->gpu->driver, error, cuMemcpyHtoDAsync, (void *)to, from, size, self->queue.stream);
}

static bool upload_column(gpu_executor *self, const gc_batch *batch, size_t which, gc_error *error) {
    const gc_column *from = &batch->columns[which], *to = &self->columns[which];
    const size_t size = self->task->row_sizes[which];
    const bool needs_previous =
        batch->has_previous && gc_program_reads_previous_of(&self->task->program, which);
    if (needs_previous && !upload(self, to->previous, from->previous, size, error)) return false;
    if (from->stride == (ptrdiff_t)size)
        return upload(self, to->data, from->data, batch->count * size, error);

    // The driver has taken its copy of pageable memory by the time that the call returns.
    if (!gc_buffer_reset(&self->gathered, batch->count * size, error)) return false;
    for (size_t row = 0; row < batch->count; row++)
        memcpy(self->gathered.data + row * size, from->data + (ptrdiff_t)row * from->stride, size);
    return upload(self, to->data, self->gathered.data, self->gathered.size, error);
}

static bool download_output(const gpu_executor *self, const gc_batch *batch, size_t which, size_t kept,
                            gc_error *error) {
    const size_t items = gc_min(gc_output_items(self->task->outputs[which].kind, batch->count, kept),
                                self->outputs[which].capacity);
    return items == 0 || GC_CALL(&self->gpu->driver, error, cuMemcpyDtoHAsync, batch->outputs[which].data,
                                 self->outputs[which].data, items * gc_output_item_size(self->task, which),
                                 self->queue.stream);
}

static bool compact(gpu_executor *self, const gc_batch *batch, size_t *kept, gc_error *error) {
    if (!gc_device_buffer_reserve(self->gpu, &self->memory, lay_out(self, batch, 0) + DEVICE_ALIGNMENT,
                                  error))
        return false;
    lay_out(self, batch, (uintptr_t)self->memory.data);
    for (size_t k = 0; k < self->task->column_count; k++)
        if (!upload_column(self, batch, k, error)) return false;

    gc_batch on_device = *batch;
    on_device.columns = self->columns;
    on_device.outputs = self->outputs;
    if (!gc_queue_compact(&self->queue, &on_device, error) || !gc_queue_wait(&self->queue, error))
        return false;
    *kept = *self->queue.kept;
    for (size_t k = 0; k < self->task->output_count; k++)
        if (!download_output(self, batch, k, *kept, error)) return false;
    return gc_queue_wait(&self->queue, error);
}

static bool run(gc_executor *executor, const gc_batch *batch, size_t *kept, gc_error *error) {
    gpu_executor *self = (gpu_executor *)executor;
    *kept = 0;
    if (batch->count == 0) return true;
    if (!gc_gpu_enter(self->gpu, error)) return false;
    const bool ok = compact(self, batch, kept, error);
    gc_gpu_leave(self->gpu);
    return ok;
}

static void close_executor(gc_executor *executor) {
    gpu_executor *self = (gpu_executor *)executor;
    if (self->queue.kept && gc_gpu_enter(self->gpu, &(gc_error){0})) {
        gc_queue_close(&self->queue);
        gc_device_buffer_release(self->gpu, &self->memory);
        gc_gpu_leave(self->gpu);
    }
    gc_buffer_release(&self->gathered);
    free(self->columns);
    free(self->outputs);
    free(self);
}

static gc_executor *open_executor(const gc_backend *backend, const gc_task *task, gc_error *error) {
    const gpu_backend *owner = (const gpu_backend *)backend;
    gpu_executor *self = gc_allocate(1, sizeof *self, error);
    if (!self) return NULL;
    *self = (gpu_executor){.executor = {.run = run, .close = close_executor},
                           .gpu = owner->gpu,
                           .task = task,
                           .columns = gc_allocate(task->column_count, sizeof *self->columns, error),
                           .outputs = gc_allocate(task->output_count, sizeof *self->outputs, error)};
    if (self->columns && self->outputs && gc_gpu_enter(self->gpu, error)) {
        const bool ok = gc_queue_open(&self->queue, self->gpu, task, owner->method, error);
        gc_gpu_leave(self->gpu);
        if (ok) return &self->executor;
    }
    close_executor(&self->executor);
    return NULL;
}

static bool prepare(const gc_backend *backend, const gc_task *task, gc_error *why_not) {
    const gpu_backend *self = (const gpu_backend *)backend;
    if (!gc_gpu_enter(self->gpu, why_not)) return false;
    const bool ok = self->method != GC_ONE_PASS || gc_fused_prepare(&(gc_fused){0}, self->gpu, task, why_not);
    gc_gpu_leave(self->gpu);
    return ok;
}

static void close_backend(gc_backend *self) {
    free(self);
}

gc_backend *gc_gpu_open_backend(const gc_gpu *gpu, gc_gpu_method method, gc_error *error) {
    gpu_backend *self = gc_allocate(1, sizeof *self, error);
    if (self) *self = (gpu_backend){{&gpu->pinned, prepare, open_executor, close_backend}, gpu, method};
    return (gc_backend *)self;
}
