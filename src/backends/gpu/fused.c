#include "backends/gpu/fused.h"

#include "backends/gpu/jit.h"
#include "backends/gpu/launch_output.h"
#include "backends/gpu/ptx.h"

enum {
    // A small input is spread over many multiprocessors, but no more thinly than this.
    LEAST_WARPS = 4,
    LEAST_SLICE_BYTES = 2048,
    // Rows this wide are listed by the fused kernel, and copied by the gather kernel.
    WIDE_ROW = 1024,
    MOST_GATHER_BLOCKS = 32768,
};

// The workspace starts so. If there are wide rows, the indices of the kept follow it, and then those of the
// rejects.
typedef struct {
    uint64_t published[GC_FUSED_HISTORY * GC_FUSED_MAX_BLOCKS];
    uint64_t kept;
    uint64_t indices[];
} workspace;

typedef struct {
    unsigned blocks, workers, rounds;
} grid;

bool gc_fused_is_built_in(const gc_task *task) {
    const gc_instruction *test = gc_task_lone_test(task);
    return test && task->output_count == 1 && task->outputs->kind == GC_OUT_KEPT &&
           task->outputs->column == test->column;
}

bool gc_fused_prepare(gc_fused *fused, const gc_gpu *gpu, const gc_task *task, gc_error *error) {
    fused->generated = NULL;
    if (gpu->fused_blocks == 0) return gc_fail(error, GC_UNAVAILABLE, "this GPU lacks cooperative launch");
    if (gc_fused_is_built_in(task) && !task->is_strided) return true;
    gc_buffer test = {0};
    if (gc_staging_plan(&task->fixed_shape, task->row_sizes, &fused->staging, error) &&
        gc_ptx_write_test(&task->fixed_shape, &fused->staging, &test, error))
        fused->generated = gc_jit_function(gpu, (const char *)test.data, error);
    gc_buffer_release(&test);
    return fused->generated != NULL;
}

// The window that holds all of the rows that an output copies, or NULL.
static const gc_row_window *staged_rows(const gc_staging *staging, const gc_task *task, size_t output) {
    const gc_output_spec spec = task->outputs[output];
    return gc_output_has_rows(spec.kind)
               ? gc_staging_find(staging, spec.column, 0, task->row_sizes[spec.column])
               : NULL;
}

static bool is_wide(const gc_staging *staging, const gc_task *task, size_t output) {
    return gc_output_item_size(task, output) >= WIDE_ROW && !staged_rows(staging, task, output);
}

size_t gc_fused_workspace_size(const gc_fused *fused, const gc_task *task, size_t count) {
    for (size_t k = 0; k < task->output_count; k++)
        if (is_wide(&fused->staging, task, k)) return sizeof(workspace) + 2 * count * sizeof(uint64_t);
    return sizeof(workspace);
}

static workspace *workspace_of(const gc_device_run *run) {
    return (workspace *)(void *)run->workspace;
}

static uint64_t *indices_for(const gc_launch_output *output, const gc_device_run *run) {
    return workspace_of(run)->indices + (output->rejects ? run->batch->count : 0);
}

static grid grid_for(const gc_gpu *gpu, size_t slices, size_t most_workers) {
    const size_t workers = gc_min(gc_max(gc_divide_up(slices, gpu->fused_blocks), LEAST_WARPS), most_workers);
    const size_t blocks = gc_min(gc_divide_up(slices, workers), gpu->fused_blocks);
    return (grid){(unsigned)blocks, (unsigned)workers, (unsigned)gc_divide_up(slices, blocks * workers)};
}

// Sets `rounds`, which is part of the parameters.
static bool launch(const gc_gpu *gpu, gc_handle function, grid size, unsigned warp_bytes,
                   const gc_device_run *run, void *params, gc_rounds *rounds, gc_error *error) {
    workspace *memory = workspace_of(run);
    *rounds = (gc_rounds){memory->published, 1, run->kept, &memory->kept, size.rounds, size.blocks > 1};
    const unsigned threads = 32 * (size.workers + 1), shared_bytes = size.workers * warp_bytes;
    // A lone block waits for no other, and a plain launch is quicker.
    return size.blocks == 1 ? GC_CALL(&gpu->driver, error, cuLaunchKernel, function, 1, 1, 1, threads, 1, 1,
                                      shared_bytes, run->stream, &params, NULL)
                            : GC_CALL(&gpu->driver, error, cuLaunchCooperativeKernel, function, size.blocks,
                                      1, 1, threads, 1, 1, shared_bytes, run->stream, &params);
}

static bool enqueue_built_in(const gc_gpu *gpu, const gc_task *task, const gc_device_run *run,
                             gc_error *error) {
    const gc_instruction *test = gc_task_lone_test(task);
    const gc_batch *batch = run->batch;
    const grid size = grid_for(gpu, gc_divide_up(batch->count * test->range.width, GC_SLICE_BYTES),
                               gc_min(gpu->fused_shared_bytes / GC_FUSED_WARP_BYTES, GC_FUSED_MAX_WARPS));
    gc_scalar_params params = {.input = batch->columns[test->column].data,
                               .count = batch->count,
                               .range = test->range,
                               .output = batch->outputs[0]};
    return launch(gpu, gpu->functions.fused[gc_lowest_bit(test->range.width)], size, GC_FUSED_WARP_BYTES, run,
                  &params, &params.rounds, error);
}

// The shortest slices that need no more rounds than the longest would, so that the last round is as full as
// the others.
static uint32_t choose_slice_length(const gc_staging *staging, const gc_task *task, size_t count,
                                    size_t all_workers) {
    if (staging->lanes_per_row > 1) return 32 / staging->lanes_per_row;
    const size_t longest = (size_t)32 * staging->run_length,
                 rounds = gc_divide_up(count, all_workers * longest);
    size_t element_bytes = staging->stage_bytes / longest + 1;
    for (size_t k = 0; k < task->output_count; k++)
        element_bytes += is_wide(staging, task, k) ? sizeof(uint64_t) : gc_output_item_size(task, k);
    const size_t even = gc_max(gc_divide_up(count, all_workers * rounds), LEAST_SLICE_BYTES / element_bytes);
    // Multiples of 32 keep windows aligned, and flags in whole words.
    return (uint32_t)gc_min(gc_round_up(even, 32), longest);
}

static gc_launch_window describe_window(const gc_row_window *window, const gc_batch *batch) {
    const gc_column *column = &batch->columns[window->column];
    gc_launch_window described = {
        .data = column->data + window->offset,
        .previous = window->lead && batch->has_previous ? column->previous + window->offset : NULL,
        .stride = column->stride,
        .size = window->size,
        .staged_at = window->staged_at,
        .lead = window->lead};
    const uintptr_t address_bits =
        (uintptr_t)described.data | (uintptr_t)described.previous | (size_t)column->stride | window->size;
    described.unit = address_bits % 4 ? 1 : 4;
    described.reciprocal = (uint32_t)gc_divide_up(UINT32_C(1) << 31, window->size / described.unit);
    return described;
}

static gc_launch_output describe_output(const gc_staging *staging, const gc_task *task,
                                        const gc_device_run *run, size_t output) {
    const gc_row_window *whole = staged_rows(staging, task, output);
    gc_launch_output described =
        gc_launch_output_for(task, run->batch, output, whole ? (int32_t)whole->staged_at : -1);
    if (is_wide(staging, task, output)) {
        described.kind = GC_OUT_INDEX;
        described.buffer = (gc_output_buffer){(uint8_t *)indices_for(&described, run), run->batch->count};
    }
    return described;
}

static bool enqueue_gather(const gc_gpu *gpu, const gc_task *task, const gc_device_run *run, size_t output,
                           gc_error *error) {
    const gc_batch *batch = run->batch;
    gc_gather_params params = {gc_launch_output_for(task, batch, output, -1), NULL, &workspace_of(run)->kept,
                               batch->count, batch->first_index};
    params.indices = indices_for(&params.output, run);
    const size_t pieces =
        batch->count * gc_divide_up(params.output.row_size / params.output.unit, GC_GATHER_PIECE);
    const unsigned blocks = (unsigned)gc_min(gc_divide_up(pieces, GC_WARPS_PER_BLOCK), MOST_GATHER_BLOCKS);
    return GC_CALL(&gpu->driver, error, cuLaunchKernel, gpu->functions.gather_rows, blocks, 1, 1,
                   32 * GC_WARPS_PER_BLOCK, 1, 1, 0, run->stream, (void *[]){&params}, NULL);
}

static bool emits_from_stage(const gc_staging *staging, const gc_task *task, const gc_device_run *run) {
    for (size_t k = 0; k < task->output_count; k++)
        if (describe_output(staging, task, run, k).staged_at >= 0) return true;
    return false;
}

static bool enqueue_generated(const gc_fused *fused, const gc_gpu *gpu, const gc_task *task,
                              const gc_device_run *run, gc_error *error) {
    const gc_staging *staging = &fused->staging;
    const gc_batch *batch = run->batch;
    // A long delay costs nothing where no stage must be held for it.
    const uint32_t stages_held = emits_from_stage(staging, task, run) ? GC_FUSED_LEAST_DELAY : 0;
    const unsigned warp_bytes = (GC_FUSED_AHEAD + stages_held) * staging->stage_bytes +
                                GC_PROGRAM_FLAG_BYTES + gc_list_bytes(staging->run_length);
    const size_t most_workers = gc_min(gpu->fused_shared_bytes / warp_bytes, GC_PROGRAM_MAX_WARPS);
    const uint32_t slice_length =
        choose_slice_length(staging, task, batch->count, gpu->fused_blocks * most_workers);
    const grid size = grid_for(gpu, gc_divide_up(batch->count, slice_length), most_workers);
    const uint32_t delay =
        stages_held ? stages_held
                    : (uint32_t)gc_min(gc_max(size.rounds, GC_FUSED_LEAST_DELAY), GC_FUSED_MOST_DELAY);
    const bool writes_only_kept =
        !gc_task_has_output(task, GC_OUT_REJECTS) && !gc_task_has_output(task, GC_OUT_MASK) &&
        !gc_task_has_output(task, GC_OUT_SCAN) && !gc_task_has_output(task, GC_OUT_FLAGS);
    gc_program_params params = {.delay = delay,
                                .stages_held = stages_held,
                                .writes_only_kept = writes_only_kept,
                                .tables = run->tables,
                                .count = batch->count,
                                .first_index = batch->first_index,
                                .run_length = staging->run_length,
                                .slice_length = slice_length,
                                .lanes_per_row = staging->lanes_per_row,
                                .stage_bytes = staging->stage_bytes,
                                .window_count = staging->window_count,
                                .has_previous = batch->has_previous};
    for (size_t k = 0; k < staging->window_count; k++)
        params.windows[k] = describe_window(&staging->windows[k], batch);
    gc_ptx_collect_constants(&task->fixed_shape, params.constants);

    for (size_t k = 0; slice_length < 32 && k < task->output_count; k++)
        if (task->outputs[k].kind == GC_OUT_FLAGS &&
            !GC_CALL(&gpu->driver, error, cuMemsetD8Async, batch->outputs[k].data, 0,
                     gc_min(batch->outputs[k].capacity, gc_flag_words(batch->count)) * sizeof(uint64_t),
                     run->stream))
            return false;

    // Outputs that don't fit in the parameters get a further pass. Those with no room need none.
    size_t done = 0;
    do {
        for (params.output_count = 0;
             done < task->output_count && params.output_count < GC_PROGRAM_MAX_OUTPUTS; done++)
            if (batch->outputs[done].capacity)
                params.outputs[params.output_count++] = describe_output(staging, task, run, done);
        if (!launch(gpu, fused->generated, size, warp_bytes, run, &params, &params.rounds, error))
            return false;
    } while (done < task->output_count);
    for (size_t k = 0; k < task->output_count; k++)
        if (is_wide(staging, task, k) && batch->outputs[k].capacity &&
            !enqueue_gather(gpu, task, run, k, error))
            return false;
    return true;
}

bool gc_fused_enqueue(const gc_fused *fused, const gc_gpu *gpu, const gc_task *task, const gc_device_run *run,
                      gc_error *error) {
    const size_t column = task->output_count ? task->outputs->column : 0;
    const bool can_use_built_in = gc_fused_is_built_in(task) &&
                                  run->batch->columns[column].stride == (ptrdiff_t)task->row_sizes[column];
    return can_use_built_in ? enqueue_built_in(gpu, task, run, error)
                            : enqueue_generated(fused, gpu, task, run, error);
}
