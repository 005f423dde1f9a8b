#include "backends/gpu/fused.h"

#include "backends/gpu/bit_tables.h"
#include "backends/gpu/gather.h"
#include "backends/gpu/jit.h"
#include "backends/gpu/launch_output.h"
#include "backends/gpu/offsets.h"
#include "backends/gpu/ptx.h"
#include "backends/gpu/scalars.h"
#include "backends/gpu/tiles.h"

enum {
    LEAST_SLICE_BYTES = 2048,
    MOST_UNSTAGED_PER_STAGED = 2,
    // Shared memory comes out of the first-level cache, which lookups and copies from global memory go
    // through. This is one of the sizes at which Hopper can divide the two, less what the driver reserves.
    SHARED_BYTES_BESIDE_CACHE = (163 << 10) - GC_FUSED_BLOCK_BYTES,
};

// Where each part of the workspace begins; that of the tiles is first. The indices of wide rows that are
// rejected follow those of the kept.
typedef struct {
    size_t bit_tables, marks, indices, end;
} workspace_map;

bool gc_fused_is_built_in(const gc_task *task) {
    const gc_instruction *test = gc_task_lone_test(task);
    return test && task->output_count == 1 && task->outputs->kind == GC_OUT_KEPT &&
           task->outputs->column == test->column;
}

static const gc_row_window *whole_rows(const gc_staging *staging, const gc_task *task, size_t output) {
    const gc_output_spec spec = task->outputs[output];
    return gc_output_has_rows(spec.kind)
               ? gc_staging_find(staging, spec.column, 0, task->row_sizes[spec.column])
               : NULL;
}

// Holding the stages until they are due halves the warps, and copying from global memory needs many. So
// rows that are a small part of the output are read again.
static bool holds_stages(const gc_staging *staging, const gc_task *task) {
    size_t staged = 0, others = 0;
    for (size_t k = 0; k < task->output_count; k++) {
        const size_t size = gc_output_has_rows(task->outputs[k].kind) ? gc_output_item_size(task, k) : 0;
        if (whole_rows(staging, task, k))
            staged += size;
        else if (size < GC_WIDE_ROW)
            others += size;
    }
    return staged * MOST_UNSTAGED_PER_STAGED >= others;
}

// The window that an output copies its rows from, or NULL.
static const gc_row_window *staged_rows(const gc_fused *fused, const gc_task *task, size_t output) {
    return fused->holds_stages ? whole_rows(&fused->staging, task, output) : NULL;
}

static bool is_wide(const gc_fused *fused, const gc_task *task, size_t output) {
    return gc_output_item_size(task, output) >= GC_WIDE_ROW && !staged_rows(fused, task, output);
}

static gc_output_facts output_facts(const gc_fused *fused, const gc_task *task) {
    gc_output_facts facts = {0};
    for (size_t k = 0; k < task->output_count; k++) {
        const gc_output_kind kind = is_wide(fused, task, k) ? GC_OUT_INDEX : task->outputs[k].kind;
        facts.kinds |= 1U << kind;
        facts.has_rejects |= task->outputs[k].kind == GC_OUT_REJECTS;
        if (!gc_output_has_rows(kind)) continue;
        const uint32_t size = (uint32_t)gc_output_item_size(task, k);
        facts.row_size = !facts.units || size == facts.row_size ? size : 0;
        facts.units |= (2U << gc_lowest_bit(size | 16)) - 1;
        if (staged_rows(fused, task, k))
            facts.has_staged_rows = true;
        else
            facts.has_global_rows = true;
    }
    return facts;
}

static bool has_lookups(const gc_program *program) {
    for (uint32_t k = 0; k < program->length; k++)
        if (program->instructions[k].op == GC_GATHER && program->instructions[k].constant != GC_FROM_SCALAR)
            return true;
    return false;
}

static bool generate(gc_fused *fused, const gc_task *task, gc_buffer *text, gc_error *error) {
    const gc_staging *staging = &fused->staging;
    if (!gc_staging_plan(&task->fixed_shape, task->row_sizes, &fused->staging, error)) return false;
    fused->holds_stages = holds_stages(staging, task);
    fused->needs_cache = !fused->holds_stages || has_lookups(&task->fixed_shape);
    const gc_program_facts facts = {.run_length = staging->run_length,
                                    .lanes_per_row = staging->lanes_per_row,
                                    .stage_bytes = staging->stage_bytes,
                                    .window_count = staging->window_count,
                                    .first_window_size = staging->windows->size,
                                    .first_window_lead = staging->windows->lead,
                                    .most_outputs =
                                        (uint32_t)gc_min(task->output_count, GC_PROGRAM_MAX_OUTPUTS),
                                    .outputs = output_facts(fused, task)};
    return gc_ptx_write_facts(&facts, sizeof facts, text, error) &&
           gc_ptx_write_test(&task->fixed_shape, staging, text, error);
}

bool gc_fused_prepare(gc_fused *fused, const gc_gpu *gpu, const gc_task *task, gc_error *error) {
    fused->generated = NULL;
    if (gc_fused_is_built_in(task) && !task->is_strided) return true;
    gc_buffer text = {0};
    if (generate(fused, task, &text, error))
        fused->generated = gc_jit_function(gpu, (gc_template){"gc_fused_program", gpu->program_ptx},
                                           (const char *)text.data, error);
    gc_buffer_release(&text);
    return fused->generated != NULL;
}

static size_t longest_slice(const gc_staging *staging) {
    return (size_t)32 / staging->lanes_per_row * staging->run_length;
}

// Slices are cut shorter only to fill the last round, and not below 32 elements.
static size_t most_generated_slices(const gc_fused *fused, const gc_gpu *gpu, size_t count) {
    return gc_divide_up(count, longest_slice(&fused->staging)) +
           gc_min(count / 32, (size_t)gpu->fused_blocks * GC_PROGRAM_MAX_WARPS);
}

static size_t generated_warp_bytes(const gc_staging *staging, size_t stages_held) {
    return (GC_FUSED_AHEAD + stages_held) * staging->stage_bytes + GC_PROGRAM_FLAG_BYTES +
           gc_list_bytes(staging->run_length);
}

static size_t generated_workers(const gc_fused *fused, const gc_gpu *gpu, size_t warp_bytes) {
    const size_t room =
        gc_min(gpu->fused_shared_bytes, fused->needs_cache ? SHARED_BYTES_BESIDE_CACHE : SIZE_MAX);
    return gc_min(room / warp_bytes, GC_PROGRAM_MAX_WARPS);
}

static size_t built_in_workers(const gc_gpu *gpu) {
    return gc_min(gpu->fused_shared_bytes / GC_FUSED_WARP_BYTES, GC_FUSED_MAX_WARPS);
}

// It never shrinks as the count grows, and holds for any constants: a new one may make the task fit the
// built-in kernel.
static size_t most_tiles(const gc_fused *fused, const gc_gpu *gpu, const gc_task *task, size_t count) {
    const size_t width =
        task->output_count == 1 && task->outputs->kind == GC_OUT_KEPT ? gc_output_item_size(task, 0) : 0;
    const size_t slices = width <= sizeof(uint64_t) ? gc_divide_up(count * width, GC_SLICE_BYTES) : 0;
    const size_t built_in = gc_most_tiles(gpu, slices, built_in_workers(gpu));
    if (!fused->generated) return built_in;
    const size_t workers =
        generated_workers(fused, gpu, generated_warp_bytes(&fused->staging, GC_FUSED_LEAST_DELAY));
    return gc_max(built_in, gc_most_tiles(gpu, most_generated_slices(fused, gpu, count), workers));
}

static workspace_map map_workspace(const gc_fused *fused, const gc_gpu *gpu, const gc_task *task,
                                   size_t count) {
    workspace_map map = {.bit_tables = gc_tiles_workspace_size(most_tiles(fused, gpu, task, count))};
    map.marks = map.bit_tables + gc_bit_tables_size(task, count);
    map.end = map.indices =
        map.marks + (fused->generated ? gc_marks_size(task, most_generated_slices(fused, gpu, count)) : 0);
    for (size_t k = 0; k < task->output_count; k++)
        if (is_wide(fused, task, k))
            map.end = gc_max(map.end, map.indices + (task->outputs[k].kind == GC_OUT_REJECTS ? 2 : 1) *
                                                        count * sizeof(uint64_t));
    return map;
}

size_t gc_fused_workspace_size(const gc_fused *fused, const gc_gpu *gpu, const gc_task *task, size_t count) {
    return map_workspace(fused, gpu, task, count).end;
}

static bool enqueue_built_in(const gc_gpu *gpu, const gc_task *task, const gc_device_run *run,
                             gc_error *error) {
    const gc_instruction *test = gc_task_lone_test(task);
    gc_scalar_params params = gc_describe_scalars(task, run->batch, test->column);
    params.test = gc_describe_test(&test->range);
    params.output = run->batch->outputs[0];
    params.pads = run->batch->pads;
    const gc_grid grid =
        gc_grid_for(gpu, gc_divide_up(params.size, GC_SLICE_BYTES), built_in_workers(gpu), 2 * params.size);
    return gc_tiles_launch(gpu, gpu->functions.fused[gc_lowest_bit(test->range.width)], grid,
                           GC_FUSED_WARP_BYTES, run, &params, &params.tiles, error);
}

// --- With a generated test ---

typedef struct {
    const gc_gpu *gpu;
    const gc_task *task;
    const gc_fused *fused;
    const gc_device_run *run;
    workspace_map map;
} generated_run;

// About the most that the kernel moves for an element.
static size_t element_bytes(const generated_run *g) {
    size_t bytes = g->fused->staging.stage_bytes / longest_slice(&g->fused->staging) + 1;
    for (size_t k = 0; k < g->task->output_count; k++)
        bytes += is_wide(g->fused, g->task, k) ? sizeof(uint64_t) : gc_output_item_size(g->task, k);
    return bytes;
}

// The shortest slices that need no more rounds than the longest would, so that the last round is as full as
// the others.
static uint32_t choose_slice_length(const generated_run *g, size_t all_workers) {
    const size_t count = g->run->batch->count, longest = longest_slice(&g->fused->staging),
                 rounds = gc_divide_up(count, all_workers * longest);
    const size_t even =
        gc_max(gc_divide_up(count, all_workers * rounds), LEAST_SLICE_BYTES / element_bytes(g));
    // Multiples of 32 keep windows aligned, and flags in whole words.
    return (uint32_t)gc_min(gc_round_up(even, 32), longest);
}

static gc_launch_window describe_window(const gc_row_window *window, const gc_batch *batch,
                                        size_t slice_length) {
    const gc_column *column = &batch->columns[window->column];
    gc_launch_window described = {
        .data = column->data + window->offset,
        .previous = window->lead && batch->has_previous ? column->previous + window->offset : NULL,
        .stride = column->stride,
        .size = (uint16_t)window->size,
        .staged_at = (uint16_t)window->staged_at,
        .lead = (uint16_t)window->lead};
    const uintptr_t address_bits =
        (uintptr_t)described.data | (uintptr_t)described.previous | (size_t)column->stride | window->size;
    described.unit = address_bits % 4 ? 1 : 4;
    described.reciprocal = (uint32_t)gc_divide_up(UINT32_C(1) << 31, window->size / described.unit);
    const size_t slice_bytes = slice_length * window->size, whole_slices = batch->count / slice_length;
    if (column->stride == (ptrdiff_t)window->size && ((uintptr_t)described.data | slice_bytes) % 16 == 0) {
        described.first_aligned = (uint32_t)gc_min(gc_divide_up(window->lead, slice_bytes), whole_slices);
        described.aligned_slices = (uint32_t)(whole_slices - described.first_aligned);
    }
    return described;
}

static uint8_t *indices_for(const generated_run *g, size_t output) {
    const bool rejects = g->task->outputs[output].kind == GC_OUT_REJECTS;
    return g->run->workspace + g->map.indices + (rejects ? g->run->batch->count * sizeof(uint64_t) : 0);
}

static gc_launch_output describe_output(const generated_run *g, size_t output) {
    const gc_row_window *whole = staged_rows(g->fused, g->task, output);
    gc_launch_output described =
        gc_launch_output_for(g->task, g->run->batch, output, whole ? (int32_t)whole->staged_at : -1);
    if (described.kind == GC_OUT_OFFSETS) described.buffer.data = g->run->workspace + g->map.marks;
    if (is_wide(g->fused, g->task, output))
        gc_list_rows(&described, indices_for(g, output), g->run->batch->count);
    return described;
}

static bool emits_from_stage(const generated_run *g) {
    for (size_t k = 0; k < g->task->output_count; k++)
        if (g->run->batch->outputs[k].capacity && staged_rows(g->fused, g->task, k)) return true;
    return false;
}

static bool is_one_launch(const generated_run *g) {
    return g->task->output_count <= GC_PROGRAM_MAX_OUTPUTS && g->map.end == g->map.bit_tables;
}

// Slices that share words of flags only set bits in them.
static bool clear_flags(const generated_run *g, gc_error *error) {
    const gc_batch *batch = g->run->batch;
    for (size_t k = 0; k < g->task->output_count; k++)
        if (g->task->outputs[k].kind == GC_OUT_FLAGS &&
            !GC_CALL(&g->gpu->driver, error, cuMemsetD8Async, batch->outputs[k].data, 0,
                     gc_min(batch->outputs[k].capacity, gc_flag_words(batch->count)) * sizeof(uint64_t),
                     g->run->stream))
            return false;
    return true;
}

// Sets what doesn't depend on the outputs, or on how the work is cut up.
static bool prepare_test(const generated_run *g, gc_program_params *params, gc_error *error) {
    const gc_batch *batch = g->run->batch;
    *params = (gc_program_params){.tables = g->run->tables,
                                  .out_of_range = g->run->out_of_range,
                                  .count = batch->count,
                                  .first_index = batch->first_index,
                                  .has_previous = batch->has_previous,
                                  .pads = batch->pads};
    gc_copy_shape(g->task, batch, params->shape);
    gc_indexed indexed[GC_MAX_INDEXED];
    if (!gc_bit_tables_enqueue(g->gpu, g->task, g->run, g->run->workspace + g->map.bit_tables, indexed,
                               error))
        return false;
    gc_ptx_collect_constants(&g->task->fixed_shape, indexed, params->constants);
    return true;
}

static bool enqueue_generated(const generated_run *g, gc_error *error) {
    const gc_staging *staging = &g->fused->staging;
    const gc_task *task = g->task;
    const gc_batch *batch = g->run->batch;
    gc_program_params params;
    if (!prepare_test(g, &params, error)) return false;
    // A long delay costs nothing where no stage must be held for it.
    params.stages_held = emits_from_stage(g) ? GC_FUSED_LEAST_DELAY : 0;
    const size_t warp_bytes = generated_warp_bytes(staging, params.stages_held),
                 most_workers = generated_workers(g->fused, g->gpu, warp_bytes);
    params.slice_length = choose_slice_length(g, g->gpu->fused_blocks * most_workers);
    const gc_grid grid = gc_grid_for(g->gpu, gc_divide_up(batch->count, params.slice_length), most_workers,
                                     batch->count * element_bytes(g));
    params.delay =
        params.stages_held
            ? params.stages_held
            : (uint32_t)gc_min(gc_max(grid.tiles / grid.blocks, GC_FUSED_LEAST_DELAY), GC_FUSED_MOST_DELAY);
    params.whole_slices = (uint32_t)(batch->count / params.slice_length);
    params.last_length = (uint32_t)(batch->count % params.slice_length);
    for (size_t k = 0; k < staging->window_count; k++)
        params.windows[k] = describe_window(&staging->windows[k], batch, params.slice_length);
    if (params.slice_length < 32 && !clear_flags(g, error)) return false;

    // Outputs that don't fit in the parameters get a further pass. Those with no room need none.
    size_t done = 0;
    do {
        for (params.output_count = 0;
             done < task->output_count && params.output_count < GC_PROGRAM_MAX_OUTPUTS; done++)
            if (batch->outputs[done].capacity)
                params.outputs[params.output_count++] = describe_output(g, done);
        if (!gc_tiles_launch(g->gpu, g->fused->generated, grid, warp_bytes, g->run, &params, &params.tiles,
                             error))
            return false;
    } while (done < task->output_count);
    for (size_t k = 0; k < task->output_count; k++)
        if (is_wide(g->fused, task, k) && batch->outputs[k].capacity &&
            !(gc_pad_beforehand(g->gpu, task, g->run, k, error) &&
              gc_gather_enqueue(g->gpu, task, g->run, k, indices_for(g, k), gc_tiles_kept(g->run), error)))
            return false;
    const gc_marks marks = {(gc_slice_mark *)(void *)(g->run->workspace + g->map.marks), params.slice_length,
                            staging->run_length};
    return gc_offsets_enqueue(g->gpu, task, g->run, marks, error);
}

bool gc_fused_enqueue(const gc_fused *fused, const gc_gpu *gpu, const gc_task *task, const gc_device_run *run,
                      gc_error *error) {
    const size_t column = task->output_count ? task->outputs->column : 0;
    const bool can_use_built_in = gc_fused_is_built_in(task) &&
                                  run->batch->columns[column].stride == (ptrdiff_t)task->row_sizes[column];
    if (can_use_built_in) return enqueue_built_in(gpu, task, run, error);
    gc_device_run own = *run;
    const generated_run g = {gpu, task, fused, &own, map_workspace(fused, gpu, task, run->batch->count)};
    if (!is_one_launch(&g)) own.loan = NULL;
    return enqueue_generated(&g, error);
}
