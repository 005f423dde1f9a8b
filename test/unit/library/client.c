#include "client.h"

gcompact_options options_for(gc_kernel kernel) {
    return (gcompact_options){sizeof(gcompact_options), gc_kernel_name(kernel),
                              .on_gpu = gc_kernel_is_on_gpu(kernel)};
}

gcompact_plan *plan_to_keep(const char *type) {
    gcompact_plan *plan;
    MUST(gcompact_plan_new, &plan);
    MUST(gcompact_add_array, plan, NULL, type);
    MUST(gcompact_add_output, plan, GCOMPACT_OUTPUT_KEPT, 0);
    return plan;
}

void open_workspace(const gcompact_plan *plan, gcompact_batch *batch) {
    batch->workspace_size = gcompact_workspace_size(plan, batch->count);
    if (batch->workspace_size) MUST(gcompact_gpu_allocate, 0, batch->workspace_size, &batch->workspace);
}

void close_workspace(gcompact_batch *batch) {
    gcompact_gpu_free(0, batch->workspace);
    batch->workspace = NULL;
}

size_t run_plan(const gcompact_plan *plan, gcompact_batch batch) {
    size_t kept = SIZE_MAX;
    batch.struct_size = sizeof batch;
    open_workspace(plan, &batch);
    MUST(gcompact_run, plan, &batch, &kept);
    close_workspace(&batch);
    return kept;
}

static void start_mapping(void) {
    gc_error error = {0};
    mapping_gpu = gc_gpu_open(&(gc_gpu_options){0}, &error);
    ASSERT_OK(mapping_gpu && gc_gpu_enter(mapping_gpu, &error), error);
}

static void stop_mapping(void) {
    gc_gpu_leave(mapping_gpu);
    gc_gpu_close(mapping_gpu);
    mapping_gpu = NULL;
}

TCase *case_for_kernel(Suite *suite, gc_kernel kernel) {
    TCase *tcase = tcase_create(gc_kernel_name(kernel));
    if (gc_kernel_is_on_gpu(kernel)) tcase_add_unchecked_fixture(tcase, start_mapping, stop_mapping);
    tcase_add_unchecked_fixture(tcase, NULL, release_random_trials);
    tcase_set_tags(tcase, "library");
    suite_add_tcase(suite, tcase);
    return tcase;
}
