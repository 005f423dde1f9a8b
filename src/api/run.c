// The public functions that run a plan.
#include "api/batch.h"
#include "api/plan.h"
#include "backends/gpu/counts.h"
#include "base/float_mode.h"
#include "engine/offsets.h"

enum { FIRST_BATCH_SIZE = 96 };

// Where the count goes. Exactly one of them is set.
typedef struct {
    size_t *on_host;
    uint64_t *on_device;
} destination;

static bool refuse_index(gc_error *error) {
    return gc_fail_because(error, GC_BAD_DATA, GC_INDEX_OUT_OF_RANGE,
                           "an index is beyond the ends of its table; `and` doesn't guard a lookup, so clip "
                           "the index with min and max");
}

static bool enqueue_and_wait(const gc_device_task *task, gc_device_run run, bool only_for_count, size_t *kept,
                             gc_error *error) {
    uint64_t count;
    const bool ok = gc_run_and_wait(task, run, only_for_count, &count, error) &&
                    (count != UINT64_MAX || refuse_index(error));
    if (ok) *kept = count;
    return ok;
}

static bool run_on_gpu(const gcompact_plan *plan, const gcompact_batch *given, const gc_batch *batch,
                       destination kept, gc_error *error) {
    const size_t needed = gcompact_workspace_size(plan, given->count);
    const gc_device_task *task = &plan->ready->device;
    if (!GC_REQUIRE(given->workspace && given->workspace_size >= needed, error,
                    "the batch needs a workspace of %zu bytes, as gcompact_workspace_size tells", needed) ||
        !GC_REQUIRE((uintptr_t)given->workspace % 16 == 0, error,
                    "the workspace must be aligned to 16 bytes") ||
        !GC_REQUIRE((uintptr_t)kept.on_device % 8 == 0, error, "`kept` must be aligned to 8 bytes") ||
        !gc_gpu_enter(task->gpu, error))
        return false;
    const gc_device_run run = {batch, given->workspace, kept.on_device, .stream = given->stream};
    const bool ok = kept.on_host
                        ? enqueue_and_wait(task, run, given->waits_only_for_count, kept.on_host, error)
                        : gc_run_later(task, run, error);
    gc_gpu_leave(task->gpu);
    return ok;
}

static bool run_on_cpu(const gc_ready_plan *ready, const gc_batch *batch, size_t threads, size_t *kept,
                       gc_error *error) {
    const gc_task *task = &ready->plan.task;
    // A lone test looks only at bits, and changing the mode would take a tenth of a short run.
    if (task->program.length == 1) return gc_run_with_offsets(ready->cpu, task, batch, threads, kept, error);
    uint32_t out_of_range = 0;
    size_t found;
    gc_batch watched = *batch;
    watched.out_of_range = &out_of_range;
    const fenv_t callers_mode = gc_float_mode_use_default();
    const bool ok = gc_run_with_offsets(ready->cpu, task, &watched, threads, &found, error) &&
                    (!out_of_range || refuse_index(error));
    gc_float_mode_restore(&callers_mode);
    if (ok) *kept = found;
    return ok;
}

static void pad_on_cpu(const gc_task *task, const gc_output_buffer *outputs, size_t kept) {
    for (size_t k = 0; k < task->output_count; k++) {
        const size_t size = gc_output_item_size(task, k);
        if (task->outputs[k].kind == GC_OUT_KEPT && kept < outputs[k].capacity)
            memset(outputs[k].data + kept * size, 0, (outputs[k].capacity - kept) * size);
    }
}

static bool run(const gcompact_plan *plan, const gcompact_batch *batch, destination kept, gc_error *error) {
    gcompact_batch given = {0};
    if (!GC_REQUIRE_POINTER(plan, error) || !GC_REQUIRE_POINTER(batch, error) ||
        !GC_REQUIRE(kept.on_host || kept.on_device, error, "`kept` must not be NULL") ||
        !GC_REQUIRE(plan->ready, error, "the plan is not compiled; call gcompact_compile first") ||
        !gc_public_copy_struct(&given, sizeof given, FIRST_BATCH_SIZE, batch, "gcompact_batch", error))
        return false;
    const gc_task *task = &plan->ready->plan.task;
    gc_column columns[task->column_count + 1];
    gc_output_buffer outputs[task->output_count + 1];
    gc_indexed indexed[GC_MAX_INDEXED];
    gc_batch checked;
    if (!gc_public_read_batch(plan, &given, (gc_batch_lists){columns, outputs, indexed}, &checked, error))
        return false;
    if (!plan->ready->cpu) return run_on_gpu(plan, &given, &checked, kept, error);
    const bool ok = GC_REQUIRE(kept.on_host && !given.stream && !given.workspace, error,
                               "the plan is for host memory; for a GPU, compile it with `on_gpu`") &&
                    run_on_cpu(plan->ready, &checked, given.threads, kept.on_host, error);
    if (ok && checked.pads) pad_on_cpu(task, outputs, *kept.on_host);
    return ok;
}

gcompact_status gcompact_run(const gcompact_plan *plan, const gcompact_batch *batch, size_t *kept,
                             gcompact_error *error) {
    gc_error failure = {0};
    run(plan, batch, (destination){.on_host = kept}, &failure);
    return gc_public_status(&failure, error);
}

gcompact_status gcompact_enqueue(const gcompact_plan *plan, const gcompact_batch *batch, uint64_t *kept,
                                 gcompact_error *error) {
    gc_error failure = {0};
    run(plan, batch, (destination){.on_device = kept}, &failure);
    return gc_public_status(&failure, error);
}

gcompact_status gcompact_filter(const char *type, const char *predicate, const void *input, size_t count,
                                void *output, size_t capacity, size_t *kept, gcompact_error *error) {
    const gcompact_batch batch = {.struct_size = sizeof batch,
                                  .count = count,
                                  .arrays = &input,
                                  .outputs = &output,
                                  .capacities = &capacity};
    gcompact_plan *plan = NULL;
    gcompact_status status = gcompact_plan_new(&plan, error);
    if (!status) status = gcompact_add_array(plan, NULL, type, error);
    if (!status) status = gcompact_add_output(plan, GCOMPACT_OUTPUT_KEPT, 0, error);
    if (!status) status = gcompact_compile(plan, predicate, NULL, error);
    if (!status) status = gcompact_run(plan, &batch, kept, error);
    gcompact_plan_free(plan);
    return status;
}
