// Fails each driver call in turn. The calls go to the real driver, or else to a stand-in that has memory
// but runs no kernels, which is enough to test the host's handling on any machine.
#include "../support.h"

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
    char spaced[40];
    snprintf(spaced, sizeof spaced, " %s ", name);
    return strstr(names, spaced) != NULL;
}

static int stand_in(const char *name, word first, word second) {
    if (is_one_of(name, " allocate ")) *(void **)first = calloc(1, second);
    if (is_one_of(name, " free ")) free((void *)first);
    if (is_one_of(name, " retain_context load_module get_function create_stream pinned_on_device "))
        *(word *)first = 1;
    // The count kept, which a kernel would write; the calls that follow depend on it.
    if (is_one_of(name, " pinned_on_device ")) *(uint64_t *)second = 1;
    if (is_one_of(name, " version ")) *(int *)first = version;
    if (is_one_of(name, " device_attribute "))
        *(int *)first = (int)second == CUDA_MOST_SHARED_PER_BLOCK ? 64 << 10 : 1;
    if (is_one_of(name, " error_string ")) *(const char **)second = "a made-up fault";
    return 0;
}

static int intercept(const char *name, any_call *forward, WORDS) {
    const bool gives_back = is_one_of(name, " free unpin release_context unload_module destroy_stream ");
    if (!gives_back && !is_one_of(name, " error_string ") && ++calls == failing_call) return failure;
    held += is_one_of(name, " allocate pin retain_context load_module create_stream ") - gives_back;
    return is_real ? forward(a, b, c, d, e, f, g, h, i, j, k) : stand_in(name, a, b);
}

#define DEFINE(name, symbol, parameters)                                                                     \
    static int intercept_##name(WORDS) {                                                                     \
        return intercept(#name, (any_call *)(void (*)(void))real.name, a, b, c, d, e, f, g, h, i, j, k);     \
    }
GC_DRIVER_CALLS(DEFINE)

// NOLINTNEXTLINE(bugprone-macro-parentheses): the parameters are part of a type
#define ENTRY(name, symbol, parameters) .name = (int(*) parameters)(void (*)(void))intercept_##name,
static const gc_driver intercepted = {GC_DRIVER_CALLS(ENTRY)};

// Returns the number of calls up to the end of the work; the one wait while closing has nothing to report.
static int run_once(gc_kernel kernel, const trial *t, gc_error *error) {
    static const gc_image none = {"", 12};
    calls = held = 0;
    gc_gpu *gpu =
        gc_gpu_open(&(gc_gpu_options){.driver = &intercepted, .image = is_real ? NULL : &none}, error);
    gc_backend *backend = gpu ? gc_open_gpu_backend(gpu, kernel, error) : NULL;
    const gc_task task = {
        .program = &t->program, .element_size = t->size, .wants_rejects = kernel == GC_BLELLOCH};
    gc_executor *lane = backend ? backend->open_lane(backend, &task, error) : NULL;
    gc_result result = {0};
    if (lane) {
        result.emitted.allocator = result.rejects.allocator = backend->allocator;
        const gc_batch batch = {t->elements, t->count, 0,
                                kernel == GC_BLELLOCH ? GC_ITEMS(t->mask, uint64_t) : NULL};
        ck_assert_int_eq(backend->run(lane, &batch, &result, error), error->status == GC_OK);
    }
    const int made = calls;
    if (lane) backend->close_lane(lane);
    gc_release_result(&result);
    if (backend) backend->close(backend);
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
    ASSERT_OK(error.status == GC_OK, error);
    for (failing_call = 1; failing_call <= total; failing_call++) {
        error = (gc_error){0};
        failure = failing_call % 2 ? CUDA_OUT_OF_MEMORY : 999;
        run_once(kernel, &t, &error);
        ck_assert_msg(error.status == GC_FAILED && strstr(error.message, "--backend cpu"),
                      "call %d was not checked", failing_call);
        ck_assert_int_eq(strstr(error.message, "--chunk-size") != NULL, failure == CUDA_OUT_OF_MEMORY);
    }
    printf("%s: failed each of %d calls to %s driver\n", gc_kernel_name(kernel), total,
           is_real ? "the real" : "a stand-in");
    close_trial(&t);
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
    tcase_set_tags(tcase, "slow");
    tcase_add_loop_test(tcase, every_call_is_checked, 2 * on_real_gpu, 2 * on_real_gpu + 2);
    if (!on_real_gpu) tcase_add_test(tcase, an_old_driver_is_named);
    suite_add_tcase(suite, tcase);
    return suite;
}
