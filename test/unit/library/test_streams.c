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
#define PARAMETERS_cuDeviceGetDevResource int, void *, int
#define PARAMETERS_cuDevSmResourceSplitByCount void *, unsigned *, const void *, void *, unsigned, unsigned
#define PARAMETERS_cuDevResourceGenerateDesc gc_handle *, void *, unsigned
#define PARAMETERS_cuGreenCtxCreate gc_handle *, gc_handle, int, unsigned
#define PARAMETERS_cuGreenCtxStreamCreate gc_handle *, gc_handle, unsigned, int
#define PARAMETERS_cuGreenCtxDestroy gc_handle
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

// Each keeps another share.
static void open_two_streams(stream_job streams[2], const gcompact_plan *plan) {
    for (size_t k = 0; k < 2; k++) {
        open_stream(&streams[k], plan);
        fill_stream(&streams[k], 1500 << k);
    }
}

START_TEST(two_streams_run_a_plan_at_once) {
    for (size_t job = 0; job < GC_LENGTH(jobs); job++) {
        gcompact_plan *plan = plan_for(_i, jobs[job].predicate);
        stream_job streams[2];
        open_two_streams(streams, plan);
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

// The streams share a workspace, and more runs follow one another than there are loans.
START_TEST(runs_that_wait_only_for_the_count_free_their_workspace) {
    for (size_t job = 0; job < GC_LENGTH(jobs); job++) {
        gcompact_plan *plan = plan_for(_i, jobs[job].predicate);
        stream_job streams[2];
        open_two_streams(streams, plan);
        for (size_t k = 0; k < 2; k++)
            DRIVER(cuStreamSynchronize, streams[k].batch.stream);
        for (size_t round = 0; round < 40; round++) {
            stream_job *own = &streams[round % 2];
            gcompact_batch batch = own->batch;
            batch.workspace = streams[0].batch.workspace;
            batch.count = round < 38 ? random_below(COUNT) >> round % 9 : COUNT;
            batch.waits_only_for_count = true;
            size_t expected = 0, *kept = (size_t *)own->kept.bytes;
            MUST(gcompact_run, plan, &batch, kept);
            for (size_t k = 0; k < batch.count; k++)
                expected += jobs[job].is_kept(((const int32_t *)own->array)[k]);
            ck_assert_uint_eq(*kept, expected);
        }
        gcompact_plan_free(plan);
        for (size_t k = 0; k < 2; k++)
            check_stream(&streams[k], jobs[job].is_kept);
        for (size_t k = 0; k < 2; k++)
            close_stream(&streams[k]);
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
        int mode = CAPTURE_MODE_GLOBAL; // the fixture's visit to the GPU has relaxed it
        DRIVER(cuThreadExchangeStreamCaptureMode, &mode);
        allocations = 0;
        enqueue(plan, &only);
        const int allocated = allocations;
        CUDA(cuStreamEndCapture, only.batch.stream, &graph);
        DRIVER(cuThreadExchangeStreamCaptureMode, &mode);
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

// It holds part of a multiprocessor until the first word is not zero, or else for ten seconds. Then it sets
// the second word.
static const char waiting_kernel[] =
    ".version 7.0\n.target sm_75\n.address_size 64\n"
    ".visible .entry wait(.param .u64 words) {\n"
    "  .reg .b64 at, word, now, end; .reg .pred goes_on;\n"
    "  ld.param.u64 at, [words]; mov.u64 end, %globaltimer; add.u64 end, end, 10000000000;\n"
    "again: ld.volatile.u64 word, [at]; mov.u64 now, %globaltimer;\n"
    "  setp.eq.u64 goes_on, word, 0; setp.lt.and.u64 goes_on, now, end, goes_on; @goes_on bra again;\n"
    "  st.volatile.u64 [at+8], 1;\n"
    "}";

START_TEST(nothing_waits_for_a_kernel_that_waits_for_us) {
    const guarded signals = open_guarded(2 * sizeof(uint64_t));
    volatile uint64_t *words = (uint64_t *)signals.bytes;
    gc_handle module;
    gc_launch waiter = {.blocks = 1, .threads = 1, .shared_bytes = 40 << 10};
    DRIVER(cuModuleLoadData, &module, waiting_kernel);
    DRIVER(cuModuleGetFunction, &waiter.function, module, "wait");
    DRIVER(cuStreamCreate, &waiter.stream, GC_CU_STREAM_NON_BLOCKING);
    for (size_t job = 0; job < GC_LENGTH(jobs); job++) {
        gcompact_plan *plan = plan_for(_i, jobs[job].predicate);
        stream_job only;
        open_stream(&only, plan);
        enqueue(plan, &only); // the driver may wait as it loads a kernel
        DRIVER(cuStreamSynchronize, only.batch.stream);
        fill_stream(&only, 1500);
        words[0] = words[1] = 0;
        ck_assert(gc_gpu_launch(mapping_gpu, waiter, (void *[]){&words}, &(gc_error){0}));
        gcompact_plan_free(plan);
        plan = plan_for(_i, jobs[job].predicate);
        enqueue(plan, &only);
        gcompact_plan_free(plan);
        check_stream(&only, jobs[job].is_kept);
        ck_assert_msg(words[1] == 0, "the other kernel had to give up first");
        words[0] = 1;
        DRIVER(cuStreamSynchronize, waiter.stream);
        close_stream(&only);
    }
    DRIVER(cuStreamDestroy, waiter.stream);
    DRIVER(cuModuleUnload, module);
    close_guarded(signals);
}
END_TEST

// It has far fewer multiprocessors than a launch has blocks.
START_TEST(a_green_context_runs_a_plan) {
    enum { MULTIPROCESSORS = 1, DEFAULT_STREAM = 1 };
    uint64_t whole[128] = {0}, part[128] = {0}; // room for a CUdevResource
    gc_handle description, context, stream;
    CUDA(cuDeviceGetDevResource, mapping_gpu->device, whole, MULTIPROCESSORS);
    CUDA(cuDevSmResourceSplitByCount, part, &(unsigned){1}, whole, NULL, 0, 8);
    CUDA(cuDevResourceGenerateDesc, &description, part, 1);
    CUDA(cuGreenCtxCreate, &context, description, mapping_gpu->device, DEFAULT_STREAM);
    for (size_t job = 0; job < GC_LENGTH(jobs); job++) {
        gcompact_plan *plan = plan_for(_i, jobs[job].predicate);
        stream_job only;
        open_stream(&only, plan);
        CUDA(cuGreenCtxStreamCreate, &stream, context, GC_CU_STREAM_NON_BLOCKING, 0);
        DRIVER(cuStreamSynchronize, only.batch.stream);
        DRIVER(cuStreamDestroy, only.batch.stream);
        only.batch.stream = stream;
        fill_stream(&only, 1500);
        enqueue(plan, &only);
        check_stream(&only, jobs[job].is_kept);
        gcompact_plan_free(plan);
        close_stream(&only);
    }
    CUDA(cuGreenCtxDestroy, context);
}
END_TEST

static void *make_run_and_free_a_plan(void *argument) {
    stream_job *job = argument;
    gcompact_plan *plan = plan_for(GC_BLELLOCH, jobs[1].predicate);
    MUST(gcompact_run, plan, &job->batch, (size_t *)job->kept.bytes);
    gcompact_plan_free(plan);
    return NULL;
}

START_TEST(another_threads_capture_is_not_disturbed) {
    gcompact_plan *plan = plan_for(_i, jobs[1].predicate),
                  *other_plan = plan_for(GC_BLELLOCH, jobs[1].predicate);
    stream_job captured, other;
    gc_handle graph;
    pthread_t thread;
    open_stream(&captured, plan);
    open_stream(&other, other_plan);
    fill_stream(&other, 1500);
    CUDA(cuStreamBeginCapture_v2, captured.batch.stream, CAPTURE_MODE_GLOBAL);
    enqueue(plan, &captured);
    ck_assert(pthread_create(&thread, NULL, make_run_and_free_a_plan, &other) == 0 &&
              pthread_join(thread, NULL) == 0);
    gcompact_plan_free(plan);
    CUDA(cuStreamEndCapture, captured.batch.stream, &graph);
    CUDA(cuGraphDestroy, graph);
    check_stream(&other, jobs[1].is_kept);
    gcompact_plan_free(other_plan);
    close_stream(&captured);
    close_stream(&other);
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
    Suite *suite = suite_create("streams");
    TCase *tcase = case_for_kernel(suite, kernel), *side_by_side = case_for_kernel(suite, kernel);
    const TTest *tests[] = {two_streams_run_a_plan_at_once,
                            runs_that_wait_only_for_the_count_free_their_workspace,
                            a_graph_replays_on_changed_data_with_the_parameters_that_it_had,
                            another_threads_capture_is_not_disturbed,
                            the_callers_context_and_flags_are_left_alone,
                            NULL};
    for (size_t k = 0; tests[k]; k++)
        tcase_add_loop_test(tcase, tests[k], (int)kernel, (int)kernel + 1);
    // A sanitizer runs one kernel at a time.
    tcase_set_tags(side_by_side, "slow");
    tcase_add_loop_test(side_by_side, nothing_waits_for_a_kernel_that_waits_for_us, (int)kernel,
                        (int)kernel + 1);
    tcase_add_loop_test(side_by_side, a_green_context_runs_a_plan, (int)kernel, (int)kernel + 1);
    return suite;
}
