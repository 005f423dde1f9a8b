#include "gpu/queue.h"

#include "base/bits.h"
#include "launch.h"

// Shared memory that a block may use without asking.
enum { PLAIN_SHARED_BYTES = 48 << 10 };

bool gc_queue_open(gc_queue *queue, const gc_gpu *gpu, gc_kernel kernel, const gc_task *task,
                   gc_error *error) {
    *queue = (gc_queue){.gpu = gpu, .kernel = kernel, .task = *task, .next_round = 1};
    if (!gc_gpu_attach_thread(gpu, error)) return false;
    const gc_driver *driver = &gpu->driver;
    const size_t program_size = task->program->length * sizeof(gc_instruction);
    const size_t published_size = sizeof(uint64_t) * GC_FUSED_HISTORY * GC_FUSED_MAX_BLOCKS;
    queue->kept = gpu->pinned.allocate(&gpu->pinned, sizeof *queue->kept, error);
    gc_handle stream;
    if (!queue->kept || !GC_CALL(driver, error, create_stream, &stream, CUDA_STREAM_NON_BLOCKING))
        return false;
    queue->stream = stream;
    return GC_CALL(driver, error, pinned_on_device, &queue->kept_on_device, queue->kept, 0) &&
           gc_device_buffer_reserve(gpu, &queue->program, program_size, error) &&
           gc_device_buffer_reserve(gpu, &queue->published, published_size, error) &&
           GC_CALL(driver, error, upload, queue->program.address, task->program->instructions, program_size,
                   stream) &&
           GC_CALL(driver, error, fill, queue->published.address, 0, published_size, stream);
}

void gc_queue_close(gc_queue *queue) {
    const gc_gpu *gpu = queue->gpu;
    if (queue->stream) {
        gpu->driver.wait_for_stream(queue->stream); // after a failure, work may still be in flight
        gpu->driver.destroy_stream(queue->stream);
    }
    gc_device_buffer_release(gpu, &queue->program);
    gc_device_buffer_release(gpu, &queue->flags);
    gc_device_buffer_release(gpu, &queue->offsets);
    gc_device_buffer_release(gpu, &queue->published);
    if (queue->kept) gpu->pinned.release(&gpu->pinned, queue->kept);
}

bool gc_queue_wait(const gc_queue *queue, gc_error *error) {
    return GC_CALL(&queue->gpu->driver, error, wait_for_stream, queue->stream);
}

static bool mark(const gc_queue *queue, int which, gc_error *error) {
    return !queue->marks[which] ||
           GC_CALL(&queue->gpu->driver, error, record_event, queue->marks[which], queue->stream);
}

static bool launch(const gc_queue *queue, size_t function, size_t blocks, size_t threads, size_t shared_bytes,
                   void **arguments, gc_error *error) {
    return GC_CALL(&queue->gpu->driver, error, launch, queue->gpu->functions[function], (unsigned)blocks, 1,
                   1, (unsigned)threads, 1, 1, (unsigned)shared_bytes, queue->stream, arguments, NULL);
}

static bool launch_warps(const gc_queue *queue, size_t function, size_t warps, gc_launch_params *job,
                         gc_error *error) {
    return launch(queue, function, gc_divide_up(warps, GC_WARPS_PER_BLOCK), (size_t)32 * GC_WARPS_PER_BLOCK,
                  0, (void *[]){job}, error);
}

size_t gc_prescan_room(size_t count) {
    return count <= GC_PRESCAN_BLOCK ? count : count + gc_prescan_room(gc_divide_up(count, GC_PRESCAN_BLOCK));
}

bool gc_queue_prescan(gc_queue *queue, gc_device_address values, size_t count, gc_error *error) {
    const size_t blocks = gc_divide_up(count, GC_PRESCAN_BLOCK);
    gc_device_address block_sums = blocks == 1 ? queue->kept_on_device : values + count * sizeof(uint64_t);
    void *arguments[] = {&values, &count, &block_sums};
    if (!launch(queue, GC_PRESCAN_BLOCKS, blocks, GC_PRESCAN_THREADS, 0, arguments, error)) return false;
    return blocks == 1 ||
           (gc_queue_prescan(queue, block_sums, blocks, error) &&
            launch(queue, GC_ADD_BLOCK_OFFSETS, blocks, GC_PRESCAN_THREADS, 0, arguments, error));
}

static bool is_scalar(size_t element_size) {
    return element_size <= 8 && gc_popcount(element_size) == 1;
}

static size_t group_count(const gc_launch_params *job) {
    return gc_divide_up(job->count, job->group_size);
}

static bool enqueue_predicate(const gc_queue *queue, gc_launch_params *job, gc_error *error) {
    if (gc_lone_range(queue->task.program, job->element_size))
        return launch_warps(queue, GC_SELECT_RANGE + gc_lowest_bit(job->element_size), group_count(job), job,
                            error);
    _Static_assert(sizeof(uint64_t) * GC_MAX_REGISTERS * GC_INTERPRETER_BATCH * 32 <= PLAIN_SHARED_BYTES,
                   "a warp must fit");
    const size_t warp_bytes = sizeof(uint64_t) * job->registers * GC_INTERPRETER_BATCH * 32;
    const size_t warps = gc_min(PLAIN_SHARED_BYTES / warp_bytes, GC_WARPS_PER_BLOCK);
    return launch(queue, GC_SELECT_PROGRAM, gc_divide_up(group_count(job), warps), 32 * warps,
                  warps * warp_bytes, (void *[]){job}, error);
}

static bool enqueue_scatter(const gc_queue *queue, gc_launch_params *job, gc_emit emit, gc_error *error) {
    if (emit == GC_EMIT_COUNT) return true;
    if (emit != GC_EMIT_VALUES)
        return launch_warps(queue, GC_WRITE_INDEX + (emit - GC_EMIT_INDEX), group_count(job), job, error);
    const size_t function = is_scalar(job->element_size)
                                ? GC_SCATTER_SCALARS + gc_lowest_bit(job->element_size)
                                : GC_SCATTER_RECORDS;
    return launch_warps(queue, function, gc_divide_up(job->count * job->element_size, GC_SLICE_BYTES), job,
                        error);
}

static bool enqueue_blelloch(gc_queue *queue, gc_launch_params *job, gc_device_address rejects,
                             gc_error *error) {
    const size_t groups = group_count(job);
    if (!gc_device_buffer_reserve(queue->gpu, &queue->flags, groups * job->group_size / 8, error) ||
        !gc_device_buffer_reserve(queue->gpu, &queue->offsets, gc_prescan_room(groups) * sizeof(uint64_t),
                                  error))
        return false;
    job->flags = queue->flags.address;
    job->offsets = queue->offsets.address;

    if (!enqueue_predicate(queue, job, error) || !mark(queue, 1, error) ||
        !gc_queue_prescan(queue, job->offsets, groups, error) || !mark(queue, 2, error) ||
        !enqueue_scatter(queue, job, queue->task.emit, error))
        return false;
    job->output = rejects;
    job->rejects = true;
    return !queue->task.wants_rejects || enqueue_scatter(queue, job, GC_EMIT_VALUES, error);
}

static bool enqueue_fused(gc_queue *queue, gc_launch_params *job, gc_error *error) {
    const gc_gpu *gpu = queue->gpu;
    if (gpu->fused_blocks == 0)
        return gc_fail(error,
                       "this GPU can't launch the fused kernel's blocks together; use --kernel blelloch");
    // A small input is spread thinly, over many multiprocessors.
    const size_t slices = group_count(job);
    const unsigned warps =
        (unsigned)gc_min(gc_max(gc_divide_up(slices, gpu->fused_blocks), 4), gpu->fused_warps);
    const unsigned blocks = (unsigned)gc_min(gc_divide_up(slices, warps), gpu->fused_blocks);
    if (job->invert) job->range = gc_range_opposite(job->range);
    job->published = queue->published.address;
    job->rounds = (uint32_t)gc_divide_up(slices, (size_t)blocks * warps);
    job->first_round = queue->next_round;
    queue->next_round += job->rounds;
    return GC_CALL(&gpu->driver, error, launch_together,
                   gpu->functions[GC_FUSED_RANGE + gc_lowest_bit(job->element_size)], blocks, 1, 1,
                   32 * (warps + 1), 1, 1, warps * GC_FUSED_WARP_BYTES, queue->stream, (void *[]){job});
}

bool gc_is_single_pass(gc_kernel kernel, const gc_task *task, bool has_mask) {
    return kernel == GC_FUSED && gc_lone_range(task->program, task->element_size) &&
           task->emit == GC_EMIT_VALUES && !task->wants_rejects && !task->wants_flags && !has_mask;
}

bool gc_queue_compact(gc_queue *queue, const gc_device_batch *batch, gc_error *error) {
    const gc_task *task = &queue->task;
    const uint32_t size = (uint32_t)task->element_size;
    gc_launch_params job = {.input = batch->elements,
                            .output = batch->emitted,
                            .mask = batch->mask,
                            .kept = queue->kept_on_device,
                            .program = queue->program.address,
                            .count = batch->count,
                            .first_index = batch->first_index,
                            .element_size = size,
                            .group_size = is_scalar(size) ? GC_SLICE_BYTES / size : GC_RECORD_GROUP,
                            .program_length = task->program->length,
                            .registers = task->program->registers,
                            .range = task->program->instructions[0].range,
                            .invert = task->invert};
    return mark(queue, 0, error) &&
           (gc_is_single_pass(queue->kernel, task, batch->mask != 0)
                ? enqueue_fused(queue, &job, error)
                : enqueue_blelloch(queue, &job, batch->rejects, error)) &&
           mark(queue, GC_MARKS - 1, error);
}
