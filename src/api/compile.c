// The public functions that compile a plan, and tell of the result.
#include "api/plan.h"

#include "backends/gpu/shared.h"
#include "base/float_mode.h"
#include "pred/compile.h"

#include <stdlib.h>

enum { FIRST_OPTIONS_SIZE = 32 };

bool gc_public_has_mask(const gcompact_plan *plan) {
    for (size_t k = 0; k < GC_COUNT(plan->arrays, gc_public_array); k++)
        if (GC_ITEMS(plan->arrays, gc_public_array)[k].is_mask) return true;
    return false;
}

static bool make_engine_plan(const gcompact_plan *plan, gc_plan *made, gc_error *error) {
    for (size_t k = 0; k < GC_COUNT(plan->arrays, gc_public_array); k++) {
        const gc_public_array *array = GC_ITEMS(plan->arrays, const gc_public_array) + k;
        if (!(array->is_mask ? gc_plan_add_mask(made, array->mask, error)
                             : gc_plan_add_column(made, "", &array->fields, array->fields.size, error)))
            return false;
    }
    const char *text = plan->predicate ? plan->predicate : "!= 0";
    const gc_predicates predicates = {.texts = &text,
                                      .count = plan->predicate || !made->has_mask,
                                      .is_implied = !plan->predicate,
                                      .parameters = GC_ITEMS(plan->parameters, const gc_parameter),
                                      .parameter_count = GC_COUNT(plan->parameters, gc_parameter)};
    made->invert = plan->invert;
    made->is_for_gpu = gc_kernel_is_on_gpu(plan->kernel);
    made->is_for_cpu = !made->is_for_gpu;
    if (!gc_buffer_append(&made->outputs, plan->outputs.data, plan->outputs.size, error) ||
        !gc_plan_parse(made, predicates, error) || !gc_plan_compile(made, error))
        return false;
    made->task.is_strided = true;
    return true;
}

static bool prepare_on_gpu(const gcompact_plan *plan, gc_ready_plan *ready, gc_error *error) {
    const gc_task *task = &ready->plan.task;
    const gc_gpu *gpu =
        gc_program_check_for_gpu(&task->program, error) ? gc_shared_gpu(plan->gpu, error) : NULL;
    if (!gpu || !gc_gpu_enter(gpu, error)) return false;
    const bool ok = gc_device_task_open(&ready->device, gpu, task,
                                        plan->kernel == GC_FUSED ? GC_ONE_PASS : GC_THREE_STEPS,
                                        plan->ready ? &plan->ready->device : NULL, error);
    gc_gpu_leave(gpu);
    return ok;
}

void gc_ready_plan_free(gc_ready_plan *ready) {
    if (!ready) return;
    if (ready->cpu) ready->cpu->close(ready->cpu);
    if (ready->device.tables.stream && gc_gpu_enter(ready->device.gpu, &(gc_error){0})) {
        gc_device_task_close(&ready->device);
        gc_gpu_leave(ready->device.gpu);
    }
    gc_plan_release(&ready->plan);
    free(ready);
}

bool gc_public_compile(gcompact_plan *plan, gc_error *error) {
    gc_ready_plan *ready = gc_allocate(1, sizeof *ready, error);
    const fenv_t callers_mode = gc_float_mode_use_default();
    bool ok = ready && make_engine_plan(plan, &ready->plan, error);
    gc_float_mode_restore(&callers_mode);
    if (ok && gc_kernel_is_on_gpu(plan->kernel)) {
        ok = prepare_on_gpu(plan, ready, error);
    } else if (ok) {
        ready->cpu = gc_kernel_open(plan->kernel, error);
        ok = ready->cpu != NULL;
    }
    gc_ready_plan_free(ok ? plan->ready : ready);
    if (ok) plan->ready = ready;
    return ok;
}

static bool choose_kernel(const gcompact_options *options, gc_kernel *chosen, gc_error *error) {
    const bool on_gpu = options->on_gpu != 0;
    *chosen = on_gpu ? GC_FUSED : gc_kernel_best_on_cpu();
    if (!GC_REQUIRE(on_gpu || !options->gpu, error, "`gpu` is set, but `on_gpu` is not")) return false;
    if (!options->kernel) return true;
    for (*chosen = 0; *chosen < GC_KERNELS; ++*chosen)
        if (gc_kernel_is_on_gpu(*chosen) == on_gpu && strcmp(gc_kernel_name(*chosen), options->kernel) == 0)
            return true;
    return gc_fail(
        error, GC_BAD_REQUEST, "'%s' is no kernel for data %s", gc_show_string(options->kernel).text,
        on_gpu ? "on a GPU; use fused or blelloch" : "in host memory; use scalar, avx2, avx512 or neon");
}

gcompact_status gcompact_compile(gcompact_plan *plan, const char *predicate, const gcompact_options *options,
                                 gcompact_error *error) {
    gc_error failure = {0};
    gcompact_options known = {0};
    if (gc_public_check_uncompiled(plan, &failure) &&
        (!options || gc_public_copy_struct(&known, sizeof known, FIRST_OPTIONS_SIZE, options,
                                           "gcompact_options", &failure)) &&
        choose_kernel(&known, &plan->kernel, &failure)) {
        free(plan->predicate);
        plan->predicate = predicate ? gc_duplicate(predicate, strlen(predicate) + 1, &failure) : NULL;
        plan->invert = known.invert != 0;
        plan->gpu = known.gpu;
        if (failure.code == GC_OK) gc_public_compile(plan, &failure);
    }
    return gc_public_status(&failure, error);
}

const char *gcompact_plan_kernel(const gcompact_plan *plan) {
    if (!plan || !plan->ready) return NULL;
    return gc_kernel_name(plan->ready->cpu || plan->ready->device.method == GC_ONE_PASS ? plan->kernel
                                                                                        : GC_BLELLOCH);
}

int gcompact_plan_uses_position(const gcompact_plan *plan) {
    return plan && plan->ready && gc_program_uses_position(&plan->ready->plan.task.program);
}

size_t gcompact_workspace_size(const gcompact_plan *plan, size_t count) {
    if (!plan || !plan->ready || plan->ready->cpu) return 0;
    return gc_device_task_workspace_size(&plan->ready->device, count);
}
