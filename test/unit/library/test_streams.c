// The library as a guest in a CUDA program: its streams, graphs and context. A test's loop index is its
// kernel.
#include "client.h"

#include "backends/gpu/shared.h"

#include <dlfcn.h>

// Calls a function of the driver that the product doesn't use.
#define CUDA(name, ...)                                                                                      \
    ck_assert_int_eq(((int (*)(PARAMETERS_##name))dlsym(libcuda(), #name))(__VA_ARGS__), 0)
#define PARAMETERS_cuStreamBeginCapture_v2 gc_handle, int
#define PARAMETERS_cuStreamEndCapture gc_handle, gc_handle *
#define PARAMETERS_cuGraphInstantiateWithFlags gc_handle *, gc_handle, unsigned long long
#define PARAMETERS_cuGraphLaunch gc_handle, gc_handle
#define PARAMETERS_cuGraphExecDestroy gc_handle
#define PARAMETERS_cuGraphDestroy gc_handle
#define PARAMETERS_cuCtxGetCurrent gc_handle *
#define PARAMETERS_cuCtxCreate_v2 gc_handle *, unsigned, int
#define PARAMETERS_cuCtxDestroy_v2 gc_handle
#define PARAMETERS_cuDevicePrimaryCtxGetState int, unsigned *, int *
#define DRIVER(name, ...) ck_assert_int_eq(mapping_gpu->driver.name(__VA_ARGS__), 0)

enum { COUNT = 2000003, CAPTURE_MODE_GLOBAL = 0, SCHEDULE_BLOCKING_SYNC = 4 };

static void *libcuda(void) {
    return dlopen("libcuda.so.1", RTLD_NOW);
}

// A stream with its own input, output and count, all mapped from the host.
typedef struct {
    guarded input, output, kept;
    const void *array;
    void *kept_rows;
    size_t capacity;
    gcompact_batch batch;
} stream_job;

static void open_stream(stream_job *self, const gcompact_plan *plan) {
    *self = (stream_job){open_guarded(COUNT * sizeof(int32_t)), open_guarded(COUNT * sizeof(int32_t)),
                         open_guarded(sizeof(uint64_t)), .capacity = COUNT};
    self->array = self->input.bytes;
    self->kept_rows = self->output.bytes;
    self->batch =
        (gcompact_batch){sizeof self->batch, COUNT, &self->array, NULL, &self->kept_rows, &self->capacity};
    DRIVER(cuStreamCreate, &self->batch.stream, GC_CU_STREAM_NON_BLOCKING);
    open_workspace(plan, &self->batch);
    DRIVER(cuMemsetD8Async, self->batch.workspace, POISON, self->batch.workspace_size, self->batch.stream);
}

static void fill_stream(stream_job *self, size_t bound) {
    for (size_t k = 0; k < COUNT; k++)
        ((int32_t *)self->input.bytes)[k] = (int32_t)random_below(bound);
}

static void enqueue(const gcompact_plan *plan, stream_job *self) {
    MUST(gcompact_enqueue, plan, &self->batch, (uint64_t *)self->kept.bytes);
}

static void check_stream(const stream_job *self, bool (*is_kept)(int32_t)) {
    DRIVER(cuStreamSynchronize, self->batch.stream);
    const int32_t *input = self->array, *output = self->kept_rows;
    size_t kept = 0;
    for (size_t k = 0; k < COUNT; k++)
        if (is_kept(input[k]) && output[kept++] != input[k]) ck_abort_msg("element %zu is wrong", k);
    ck_assert_uint_eq(*(const uint64_t *)self->kept.bytes, kept);
}

static void close_stream(stream_job *self) {
    close_workspace(&self->batch);
    DRIVER(cuStreamDestroy, self->batch.stream);
    close_guarded(self->input);
    close_guarded(self->output);
    close_guarded(self->kept);
}

static bool is_small(int32_t x) {
    return x < 1000;
}

static bool is_small_and_listed(int32_t x) {
    return x < 1000 && x % 3 == 0;
}

// The first has a built-in kernel. The second needs a generated one, and a table.
static const struct {
    const char *predicate;
    bool (*is_kept)(int32_t);
} jobs[] = {{"x < limit", is_small}, {"x < limit and x in listed", is_small_and_listed}};

static gcompact_plan *plan_for(gc_kernel kernel, const char *predicate) {
    int64_t threes[2000];
    for (size_t k = 0; k < GC_LENGTH(threes); k++)
        threes[k] = (int64_t)(k < 1000 ? 3 * k : k << 20);
    const gcompact_options options = options_for(kernel);
    gcompact_plan *plan = plan_to_keep("i32");
    MUST(gcompact_set_integer, plan, "limit", 1000);
    MUST(gcompact_set_list, plan, "listed", "i64", threes, GC_LENGTH(threes));
    MUST(gcompact_compile, plan, predicate, &options);
    ck_assert_str_eq(gcompact_plan_kernel(plan), options.kernel);
    return plan;
}

START_TEST(two_streams_run_a_plan_at_once) {
    for (size_t job = 0; job < GC_LENGTH(jobs); job++) {
        gcompact_plan *plan = plan_for(_i, jobs[job].predicate);
        stream_job streams[2];
        for (size_t k = 0; k < 2; k++) {
            open_stream(&streams[k], plan);
            fill_stream(&streams[k], 1500 << k);
        }
        for (size_t round = 0; round < 6; round++)
            enqueue(plan, &streams[round % 2]);
        gcompact_plan_free(plan);
        for (size_t k = 0; k < 2; k++) {
            check_stream(&streams[k], jobs[job].is_kept);
            close_stream(&streams[k]);
        }
    }
}
END_TEST

START_TEST(a_graph_replays_on_changed_data_with_the_parameters_that_it_had) {
    for (size_t job = 0; job < GC_LENGTH(jobs); job++) {
        gcompact_plan *plan = plan_for(_i, jobs[job].predicate);
        stream_job only;
        gc_handle graph, replay;
        open_stream(&only, plan);
        // In this mode a call that allocates or waits would spoil the capture.
        CUDA(cuStreamBeginCapture_v2, only.batch.stream, CAPTURE_MODE_GLOBAL);
        allocations = 0;
        enqueue(plan, &only);
        const int allocated = allocations;
        CUDA(cuStreamEndCapture, only.batch.stream, &graph);
        ck_assert_int_eq(allocated, 0);
        CUDA(cuGraphInstantiateWithFlags, &replay, graph, 0);
        MUST(gcompact_set_integer, plan, "limit", 5);
        MUST(gcompact_set_list, plan, "listed", "i64", NULL, 0);
        gcompact_plan_free(plan);
        for (size_t bound = 500; bound < 1000000; bound *= 7) {
            fill_stream(&only, bound);
            CUDA(cuGraphLaunch, replay, only.batch.stream);
            check_stream(&only, jobs[job].is_kept);
        }
        CUDA(cuGraphExecDestroy, replay);
        CUDA(cuGraphDestroy, graph);
        close_stream(&only);
    }
}
END_TEST

// From the first opening of the GPU on.
static void use_the_library_under(gc_handle context, gc_kernel kernel, const void *numbers) {
    gc_handle found;
    unsigned flags_before, flags_after;
    gc_shared_gpus_reset(&(gc_gpu_options){0});
    DRIVER(cuCtxSetCurrent, context);
    CUDA(cuDevicePrimaryCtxGetState, mapping_gpu->device, &flags_before, &(int){0});
    gcompact_plan *plan = plan_for(kernel, jobs[1].predicate);
    ck_assert_uint_eq(run_plan(plan, (gcompact_batch){.count = 3, .arrays = &numbers}), 2);
    gcompact_plan_free(plan);
    CUDA(cuCtxGetCurrent, &found);
    CUDA(cuDevicePrimaryCtxGetState, mapping_gpu->device, &flags_after, &(int){0});
    ck_assert_ptr_eq(found, context);
    ck_assert_uint_eq(flags_after, flags_before);
    DRIVER(cuCtxSetCurrent, mapping_gpu->context);
}

START_TEST(the_callers_context_and_flags_are_left_alone) {
    const guarded numbers = open_guarded(3 * sizeof(int32_t));
    memcpy(numbers.bytes, (int32_t[]){3, 4, 6}, numbers.size);
    gc_handle own;
    CUDA(cuCtxCreate_v2, &own, 0, mapping_gpu->device);
    DRIVER(cuCtxPopCurrent, &own);
    DRIVER(cuDevicePrimaryCtxSetFlags, mapping_gpu->device, SCHEDULE_BLOCKING_SYNC);
    use_the_library_under(NULL, _i, numbers.bytes);
    use_the_library_under(own, _i, numbers.bytes);
    CUDA(cuCtxDestroy_v2, own);
    DRIVER(cuDevicePrimaryCtxSetFlags, mapping_gpu->device, GC_CU_CTX_SCHED_YIELD);
    close_guarded(numbers);
}
END_TEST

Suite *library_stream_suite(gc_kernel kernel) {
    Suite *suite = suite_create("library");
    TCase *tcase = case_for_kernel(suite, kernel);
    const TTest *tests[] = {two_streams_run_a_plan_at_once,
                            a_graph_replays_on_changed_data_with_the_parameters_that_it_had,
                            the_callers_context_and_flags_are_left_alone, NULL};
    for (size_t k = 0; tests[k]; k++)
        tcase_add_loop_test(tcase, tests[k], (int)kernel, (int)kernel + 1);
    return suite;
}
