// Fails each driver call in turn. The calls go to the real driver, or else to a stand-in that has memory
// but runs no kernels, which is enough to test the host's handling on any machine.
#include "../support.h"

#include "backends/gpu/shared.h"
#include "gcompact.h"
#include "launch.h"

#include <stdio.h>
#include <stdlib.h>

// Every parameter of the driver is an integer or a pointer, so one signature can forward them all.
typedef uintptr_t word;
#define WORDS word a, word b, word c, word d, word e, word f, word g, word h, word i, word j, word k
typedef int any_call(WORDS);

static gc_driver real;
static bool is_real;
static int calls, failing_call, failure, held, version;

static bool is_one_of(const char *name, const char *names) {
    char spaced[60];
    snprintf(spaced, sizeof spaced, " %s ", name);
    return strstr(names, spaced) != NULL;
}

static int stand_in(const char *name, word first, word second) {
    if (is_one_of(name, " cuMemAlloc cuMemAllocAsync ")) *(void **)first = calloc(1, second);
    if (is_one_of(name, " cuMemFree cuMemFreeAsync ")) free((void *)first);
    if (is_one_of(name, " cuDevicePrimaryCtxRetain cuModuleLoadData cuModuleGetFunction cuStreamCreate "
                        "cuMemHostGetDevicePointer cuModuleGetGlobal "))
        *(word *)first = 4096; // aligned, as an address would be
    // The count kept, which a kernel would write; the calls that follow depend on it.
    if (is_one_of(name, " cuMemHostGetDevicePointer ")) *(uint64_t *)second = 1;
    if (is_one_of(name, " cuDriverGetVersion ")) *(int *)first = version;
    if (is_one_of(name, " cuDeviceGetAttribute "))
        *(int *)first =
            (int)second == GC_CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN ? 64 << 10 : 1;
    if (is_one_of(name, " cuGetErrorString ")) *(const char **)second = "a made-up fault";
    return 0;
}

static int intercept(const char *name, any_call *forward, WORDS) {
    const bool gives_back = is_one_of(
        name, " cuMemFree cuMemFreeAsync cuEventDestroy cuMemHostUnregister cuDevicePrimaryCtxRelease "
              "cuModuleUnload cuStreamDestroy cuCtxPopCurrent ");
    if (!gives_back &&
        !is_one_of(name, " cuGetErrorString cuCtxSynchronize cuThreadExchangeStreamCaptureMode ") &&
        ++calls == failing_call)
        return failure;
    held += is_one_of(name, " cuMemAlloc cuMemAllocAsync cuEventCreate cuMemHostRegister "
                            "cuDevicePrimaryCtxRetain cuModuleLoadData "
                            "cuStreamCreate cuCtxPushCurrent ") -
            gives_back;
    return is_real ? forward(a, b, c, d, e, f, g, h, i, j, k) : stand_in(name, a, b);
}

#define DEFINE(name, suffix, parameters)                                                                     \
    static int intercept_##name(WORDS) {                                                                     \
        return intercept(#name, (any_call *)(void (*)(void))real.name, a, b, c, d, e, f, g, h, i, j, k);     \
    }
GC_DRIVER_CALLS(DEFINE)

// NOLINTNEXTLINE(bugprone-macro-parentheses): the parameters are part of a type
#define ENTRY(name, suffix, parameters) .name = (int(*) parameters)(void (*)(void))intercept_##name,
static const gc_driver intercepted = {GC_DRIVER_CALLS(ENTRY)};

static const gc_image no_kernels = {"", 12, "// GC_GENERATED_CODE", "// GC_GENERATED_CODE",
                                    "// GC_GENERATED_CODE"};

// Returns the number of calls up to the end of the work; the one wait while closing has nothing to report.
static int run_once(gc_kernel kernel, trial *t, gc_error *error) {
    calls = held = 0;
    gc_gpu *gpu =
        gc_gpu_open(&(gc_gpu_options){.driver = &intercepted, .image = is_real ? NULL : &no_kernels}, error);
    gc_backend *backend =
        gpu ? gc_gpu_open_backend(gpu, kernel == GC_FUSED ? GC_ONE_PASS : GC_THREE_STEPS, error) : NULL;
    gc_plan plan;
    t->has_mask = kernel == GC_BLELLOCH;
    make_trial_plan(t, GC_OUT_KEPT, kernel == GC_BLELLOCH, &plan);
    gc_executor *executor = backend ? backend->open_executor(backend, &plan.task, error) : NULL;
    gc_buffer results = {.allocator = backend ? backend->allocator : NULL};
    if (executor && gc_buffer_reset(&results, 2 * t->count * t->size, error)) {
        gc_batch batch = trial_batch(t);
        batch.outputs =
            (gc_output_buffer[]){{results.data, t->count}, {results.data + results.size / 2, t->count}};
        ck_assert_int_eq(executor->run(executor, &batch, &(size_t){0}, error), error->code == GC_OK);
    }
    const int made = calls;
    if (executor) executor->close(executor);
    gc_buffer_release(&results);
    gc_plan_release(&plan);
    if (backend) backend->close(backend);
    if (gpu) gc_gpu_close(gpu);
    ck_assert_msg(held == 0, "%d things not given back after call %d failed", held, failing_call);
    return made;
}

START_TEST(every_call_is_checked) {
    const gc_kernel kernel = _i % 2 ? GC_FUSED : GC_BLELLOCH;
    gc_error error = {0};
    trial t;
    is_real = _i >= 2;
    version = 12000;
    ASSERT_OK(!is_real || gc_driver_load(&real, &error), error);
    ck_assert(open_trial(&t, "i64", "> 0"));
    fill_trial(&t, GC_SLICE_BYTES / 8 * GC_PRESCAN_BLOCK + 1);
    failing_call = 0;
    const int total = run_once(kernel, &t, &error);
    ASSERT_OK(error.code == GC_OK, error);
    for (failing_call = 1; failing_call <= total; failing_call++) {
        error = (gc_error){0};
        failure = failing_call % 2 ? GC_CUDA_ERROR_OUT_OF_MEMORY : 999;
        run_once(kernel, &t, &error);
        ck_assert_msg(error.code != GC_OK, "call %d was not checked", failing_call);
        ck_assert_int_eq(error.code,
                         failure == GC_CUDA_ERROR_OUT_OF_MEMORY ? GC_NO_MEMORY : GC_KERNEL_FAILED);
        ck_assert_int_eq(error.cause, GC_NEEDS_CPU);
    }
    printf("%s: failed each of %d calls to %s driver\n", gc_kernel_name(kernel), total,
           is_real ? "the real" : "a stand-in");
    close_trial(&t);
}
END_TEST

// Counts what a list holds of the device's own leftovers. Says whether the wanted kernel ran.
static gcompact_status use_the_library(gc_kernel kernel, bool *ran_as_asked) {
    enum { COUNT = 300000 };
    static int64_t listed[500];
    for (size_t k = 0; k < GC_LENGTH(listed); k++)
        listed[k] = (int64_t)(k * k * k);
    calls = held = 0;
    gc_shared_gpus_reset(&(gc_gpu_options){.driver = &intercepted, .image = is_real ? NULL : &no_kernels});
    const gcompact_options options = {sizeof options, gc_kernel_name(kernel), .on_gpu = 1};
    void *input = NULL;
    gcompact_batch batch = {sizeof batch, COUNT, (const void *const *)&input};
    gcompact_plan *plan = NULL;
    gcompact_status status = gcompact_plan_new(&plan, NULL);
    if (!status) status = gcompact_add_array(plan, NULL, "i32", NULL);
    if (!status) status = gcompact_set_list(plan, "listed", "i64", listed, GC_LENGTH(listed), NULL);
    if (!status) status = gcompact_compile(plan, "x in listed", &options, NULL);
    *ran_as_asked = !status && strcmp(gcompact_plan_kernel(plan), options.kernel) == 0;
    batch.workspace_size = gcompact_workspace_size(plan, COUNT);
    if (!status) status = gcompact_gpu_allocate(0, batch.workspace_size, &batch.workspace, NULL);
    if (!status) status = gcompact_gpu_allocate(0, COUNT * sizeof(int32_t), &input, NULL);
    if (!status) status = gcompact_run(plan, &batch, &(size_t){0}, NULL);

    // Freeing has no way to report a failure.
    const int made = calls, failing = failing_call;
    failing_call = 0;
    gcompact_gpu_free(0, input);
    gcompact_gpu_free(0, batch.workspace);
    gcompact_plan_free(plan);
    gc_shared_gpus_reset(&(gc_gpu_options){0});
    ck_assert_msg(held == 0, "%d things not given back after call %d failed", held, failing);
    calls = made;
    return status;
}

START_TEST(the_library_checks_every_call) {
    const gc_kernel kernel = _i % 2 ? GC_FUSED : GC_BLELLOCH;
    gc_error error = {0};
    bool ran_as_asked;
    is_real = _i >= 2;
    version = 12000;
    ASSERT_OK(!is_real || gc_driver_load(&real, &error), error);
    gc_shared_gpus_reset(&(gc_gpu_options){0});
    failing_call = 0;
    ck_assert(use_the_library(kernel, &ran_as_asked) == GCOMPACT_OK && ran_as_asked);
    for (int call = calls; call > 0; call--) {
        failing_call = call;
        failure = call % 2 ? GC_CUDA_ERROR_OUT_OF_MEMORY : 999;
        const gcompact_status status = use_the_library(kernel, &ran_as_asked);
        // A failed compilation leaves the three steps.
        ck_assert_msg(status == (call % 2 ? GCOMPACT_NO_MEMORY : GCOMPACT_GPU_FAILED) ||
                          (status == GCOMPACT_OK && !ran_as_asked),
                      "status %d when call %d failed", status, call);
    }
}
END_TEST

// With the second bound, the two comparisons become one.
START_TEST(a_new_number_needs_no_more_workspace) {
    const gcompact_options options = {sizeof options, gc_kernel_name(_i ? GC_FUSED : GC_BLELLOCH),
                                      .on_gpu = 1};
    is_real = false;
    failing_call = 0;
    version = 12000;
    gc_shared_gpus_reset(&(gc_gpu_options){.driver = &intercepted, .image = &no_kernels});
    gcompact_plan *plan = NULL;
    ck_assert(!gcompact_plan_new(&plan, NULL) && !gcompact_add_array(plan, NULL, "i64", NULL) &&
              !gcompact_add_output(plan, GCOMPACT_OUTPUT_KEPT, 0, NULL) &&
              !gcompact_set_integer(plan, "bound", 0, NULL) &&
              !gcompact_compile(plan, "x > bound and x != 5", &options, NULL));
    const size_t size = gcompact_workspace_size(plan, 100000000);
    ck_assert(!gcompact_set_integer(plan, "bound", 7, NULL));
    ck_assert_uint_eq(gcompact_workspace_size(plan, 100000000), size);
    gcompact_plan_free(plan);
    gc_shared_gpus_reset(&(gc_gpu_options){0});
}
END_TEST

START_TEST(an_old_driver_is_named) {
    gc_error error = {0};
    is_real = false;
    failing_call = 0;
    version = 12040;
    ck_assert_ptr_null(
        gc_gpu_open(&(gc_gpu_options){.driver = &intercepted, .image = &(gc_image){"", 13}}, &error));
    ck_assert_ptr_nonnull(strstr(error.message, "CUDA 12.4, too old for this build's CUDA 13"));
}
END_TEST

Suite *driver_fault_suite(bool on_real_gpu) {
    Suite *suite = suite_create(on_real_gpu ? "faults of the real driver" : "faults of a stand-in driver");
    TCase *tcase = tcase_create("faults");
    tcase_set_tags(tcase, "faults");
    tcase_add_loop_test(tcase, every_call_is_checked, 2 * on_real_gpu, 2 * on_real_gpu + 2);
    tcase_add_loop_test(tcase, the_library_checks_every_call, 2 * on_real_gpu, 2 * on_real_gpu + 2);
    if (!on_real_gpu) tcase_add_loop_test(tcase, a_new_number_needs_no_more_workspace, 0, 2);
    if (!on_real_gpu) tcase_add_test(tcase, an_old_driver_is_named);
    suite_add_tcase(suite, tcase);
    return suite;
}
