#include "backends/gpu/blelloch.h"

#include "backends/gpu/gather.h"
#include "backends/gpu/launch_output.h"
#include "backends/gpu/offsets.h"
#include "backends/gpu/scalars.h"
#include "backends/gpu/store.h"

// Shared memory that a block may use without asking.
enum { PLAIN_SHARED_BYTES = 48 << 10 };

typedef struct {
    const gc_gpu *gpu;
    const gc_task *task;
    const gc_reducers *reducers;
    const gc_device_run *run;
    gc_selection_array selection;
    size_t groups;
} steps;

// Where each part of the workspace begins; the flags are first.
typedef struct {
    size_t offsets, program, columns, reduced, marks, kept, indices, end;
} workspace_map;

// Groups are slices of the first column, if that holds scalars.
static uint32_t group_size(const gc_task *task) {
    const size_t size = task->column_count ? task->row_sizes[0] : 0;
    return size == 1 || size == 2 || size == 4 ? GC_SLICE_BYTES / (uint32_t)size : GC_SMALLEST_GROUP;
}

static workspace_map map_workspace(const gc_task *task, size_t count) {
    const size_t groups = gc_divide_up(count, group_size(task));
    workspace_map map = {.offsets = groups * group_size(task) / 8};
    map.program = map.offsets + gc_prescan_room(groups) * sizeof(uint64_t);
    // A new constant may lengthen the program, but not beyond its fixed shape.
    map.columns =
        map.program + gc_max(task->program.length, task->fixed_shape.length) * sizeof(gc_instruction);
    map.reduced = map.columns + task->column_count * sizeof(gc_column);
    map.marks = map.reduced + gc_max(task->program.reductions, task->fixed_shape.reductions) * count *
                                  gc_most_pieces(task) * sizeof(uint64_t);
    map.kept = map.marks + gc_marks_size(task, gc_divide_up(count, GC_SMALLEST_GROUP));
    map.end = map.indices = map.kept + sizeof(uint64_t);
    for (size_t k = 0; k < task->output_count; k++)
        if (gc_output_item_size(task, k) >= GC_WIDE_ROW) map.end = map.indices + count * sizeof(uint64_t);
    return map;
}

size_t gc_blelloch_workspace_size(const gc_task *task, size_t count) {
    return map_workspace(task, count).end;
}

static bool launch_warps(const steps *s, gc_handle function, size_t warps, void *params, gc_error *error) {
    const size_t blocks = gc_divide_up(warps, GC_WARPS_PER_BLOCK);
    return gc_gpu_launch(s->gpu, (gc_launch){function, s->run->stream, blocks, .threads = GC_BLOCK_THREADS},
                         &params, error);
}

size_t gc_prescan_room(size_t count) {
    return count <= GC_PRESCAN_BLOCK ? count : count + gc_prescan_room(gc_divide_up(count, GC_PRESCAN_BLOCK));
}

bool gc_prescan_enqueue(const gc_gpu *gpu, uint64_t *values, size_t count, uint64_t *sum, gc_handle stream,
                        gc_error *error) {
    const size_t blocks = gc_divide_up(count, GC_PRESCAN_BLOCK);
    uint64_t *block_sums = blocks == 1 ? sum : values + count;
    void *arguments[] = {&values, &count, &block_sums};
    gc_launch launch = {gpu->functions.prescan_blocks, stream, blocks, .threads = GC_PRESCAN_THREADS};
    if (!gc_gpu_launch(gpu, launch, arguments, error)) return false;
    launch.function = gpu->functions.add_block_offsets;
    return blocks == 1 || (gc_prescan_enqueue(gpu, block_sums, blocks, sum, stream, error) &&
                           gc_gpu_launch(gpu, launch, arguments, error));
}

// Whether the kernels for scalars can take this column.
static bool has_slices_for_groups(const steps *s, size_t column) {
    const size_t size = s->task->row_sizes[column];
    return size * s->selection.group_size == GC_SLICE_BYTES &&
           s->run->batch->columns[column].stride == (ptrdiff_t)size;
}

static bool enqueue_interpreter(const steps *s, gc_error *error) {
    const gc_program *program = s->reducers->program;
    const gc_batch *batch = s->run->batch;
    const workspace_map map = map_workspace(s->task, batch->count);
    uint8_t *instructions = s->run->workspace + map.program, *columns = s->run->workspace + map.columns;
    gc_interpreter_params params = {.program = (const gc_instruction *)(void *)instructions,
                                    .columns = (const gc_column *)(void *)columns,
                                    .tables = s->run->tables,
                                    .pieces = {(uint64_t *)(void *)(s->run->workspace + map.reduced),
                                               batch->count, gc_most_pieces(s->task)},
                                    .count = batch->count,
                                    .first_index = batch->first_index,
                                    .program_start = program->start,
                                    .program_length = program->length,
                                    .registers = program->registers,
                                    .has_previous = batch->has_previous,
                                    .selection = s->selection,
                                    .out_of_range = s->run->out_of_range};
    for (size_t k = 0; k < s->task->indexed_count; k++)
        params.indexed[k] = batch->indexed[k];
    _Static_assert(sizeof(uint64_t) * GC_MAX_REGISTERS * GC_INTERPRETER_BATCH * 32 <= PLAIN_SHARED_BYTES,
                   "a warp must fit");
    const size_t warp_bytes = sizeof(uint64_t) * program->registers * GC_INTERPRETER_BATCH * 32;
    const size_t warps = gc_min(PLAIN_SHARED_BYTES / warp_bytes, GC_WARPS_PER_BLOCK);
    const gc_launch launch = {s->gpu->functions.select_program, s->run->stream,
                              gc_divide_up(s->groups, warps), 32 * warps, warps * warp_bytes};
    return gc_store_enqueue(s->gpu, instructions, program->instructions,
                            program->length * sizeof(gc_instruction), s->run->stream, error) &&
           gc_store_enqueue(s->gpu, columns, batch->columns, map.reduced - map.columns, s->run->stream,
                            error) &&
           gc_reductions_enqueue(s->reducers, s->gpu, batch, params, launch, error) &&
           gc_gpu_launch(s->gpu, launch, (void *[]){&params}, error);
}

static bool enqueue_predicate(const steps *s, gc_error *error) {
    const gc_instruction *test = gc_task_lone_test(s->task);
    if (!test || !has_slices_for_groups(s, test->column)) return enqueue_interpreter(s, error);
    gc_scalar_params params = gc_describe_scalars(s->task, s->run->batch, test->column);
    params.test = gc_describe_test(&test->range);
    params.selection = s->selection;
    return launch_warps(s, s->gpu->functions.select[gc_lowest_bit(test->range.width)], s->groups, &params,
                        error);
}

static bool enqueue_wide_rows(const steps *s, size_t output, gc_scatter_params *params, gc_error *error) {
    const workspace_map map = map_workspace(s->task, params->count);
    uint8_t *indices = s->run->workspace + map.indices;
    uint64_t *kept = (uint64_t *)(void *)(s->run->workspace + map.kept);
    gc_list_rows(&params->output, indices, params->count);
    return launch_warps(s, s->gpu->functions.scatter_any, s->groups, params, error) &&
           GC_CALL(&s->gpu->driver, error, cuMemcpyDtoDAsync, kept, s->run->kept, sizeof *kept,
                   s->run->stream) &&
           gc_gather_enqueue(s->gpu, s->task, s->run, output, indices, kept, error);
}

static bool enqueue_scatter(const steps *s, size_t output, gc_error *error) {
    const gc_batch *batch = s->run->batch;
    const gc_output_spec spec = s->task->outputs[output];
    if (gc_output_has_rows(spec.kind) && has_slices_for_groups(s, spec.column)) {
        gc_scalar_params params = gc_describe_scalars(s->task, batch, spec.column);
        params.output = batch->outputs[output];
        params.rejects = spec.kind == GC_OUT_REJECTS;
        params.selection = s->selection;
        return launch_warps(s, s->gpu->functions.scatter[gc_lowest_bit(s->task->row_sizes[spec.column])],
                            s->groups, &params, error);
    }
    gc_scatter_params params = {gc_launch_output_for(s->task, batch, output, -1), batch->count,
                                batch->first_index, .selection = s->selection};
    if (gc_output_item_size(s->task, output) >= GC_WIDE_ROW)
        return enqueue_wide_rows(s, output, &params, error);
    gc_copy_shape(s->task, batch, params.shape);
    if (spec.kind != GC_OUT_OFFSETS)
        return launch_warps(s, s->gpu->functions.scatter_any, s->groups, &params, error);
    params.output.buffer.data = s->run->workspace + map_workspace(s->task, batch->count).marks;
    const gc_marks marks = {(gc_slice_mark *)(void *)params.output.buffer.data, GC_SMALLEST_GROUP,
                            GC_SMALLEST_GROUP / 32};
    return launch_warps(s, s->gpu->functions.scatter_any, s->groups, &params, error) &&
           gc_offsets_enqueue(s->gpu, s->task, s->run, marks, error);
}

static bool record_event(const steps *s, int which, gc_error *error) {
    return !s->run->step_events ||
           GC_CALL(&s->gpu->driver, error, cuEventRecord, s->run->step_events[which], s->run->stream);
}

bool gc_blelloch_enqueue(const gc_gpu *gpu, const gc_task *task, const gc_reducers *reducers,
                         const gc_device_run *run, gc_error *error) {
    uint8_t *offsets = run->workspace + map_workspace(task, run->batch->count).offsets;
    const steps s = {gpu,
                     task,
                     reducers,
                     run,
                     {run->workspace, (uint64_t *)(void *)offsets, group_size(task)},
                     gc_divide_up(run->batch->count, group_size(task))};
    bool ok = enqueue_predicate(&s, error) && record_event(&s, GC_AFTER_PREDICATE, error) &&
              gc_prescan_enqueue(s.gpu, s.selection.offsets, s.groups, run->kept, run->stream, error) &&
              record_event(&s, GC_AFTER_PRESCAN, error);
    for (size_t output = 0; ok && output < task->output_count; output++)
        ok = run->batch->outputs[output].capacity == 0 ||
             (gc_pad_beforehand(gpu, task, run, output, error) && enqueue_scatter(&s, output, error));
    return ok;
}
