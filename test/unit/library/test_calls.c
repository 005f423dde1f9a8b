// The public functions' arguments, errors and memory, which are the same for every kernel.
#include "client.h"

#include <fenv.h>

static gcompact_error error;

static void assert_refusal(gcompact_status status, gcompact_status expected, const char *words) {
    ck_assert_msg(status == expected && error.status == expected, "status %d for \"%s\": %s", status, words,
                  error.message);
    ck_assert_msg(strstr(error.message, words), "no \"%s\" in: %s", words, error.message);
    ck_assert_msg(!strstr(error.message, " --"), "an option is named in: %s", error.message);
}

#define REFUSED(status, words, function, ...)                                                                \
    assert_refusal(function(__VA_ARGS__, &error), GCOMPACT_##status, words)

static const float input[] = {1, -2, 3, NAN, 5};

START_TEST(one_call_filters) {
    float output[3] = {0, 0, 9};
    size_t kept;
    MUST(gcompact_filter, "f32", "> 0", input, 5, output, 2, &kept);
    ck_assert_uint_eq(kept, 3);
    ck_assert(output[0] == 1 && output[1] == 3 && output[2] == 9);
    MUST(gcompact_filter, "f32", NULL, input, 5, NULL, 0, &kept);
    ck_assert_uint_eq(kept, 5);
    MUST(gcompact_filter, "f32", "> 0", NULL, 0, NULL, 0, &kept);
    ck_assert_uint_eq(kept, 0);
    ck_assert_str_eq(gcompact_version(), GC_VERSION_TEXT);
}
END_TEST

START_TEST(bad_types_and_predicates_are_pointed_at) {
    size_t kept;
    REFUSED(BAD_TYPE, "f33", gcompact_filter, "f33", "> 0", input, 5, NULL, 0, &kept);
    REFUSED(BAD_PREDICATE, "x >> ) 1\n", gcompact_filter, "f32", "x >> ) 1", input, 5, NULL, 0, &kept);
    ck_assert_ptr_nonnull(strchr(error.message, '^'));
    REFUSED(BAD_PREDICATE, "height", gcompact_filter, "a:f32", "height > 0", input, 5, NULL, 0, &kept);
    REFUSED(BAD_PREDICATE, "^", gcompact_filter, "f32", "x in @README.md", input, 5, NULL, 0, &kept);
    ck_assert_int_eq(gcompact_filter("f32", ">", input, 5, NULL, 0, &kept, NULL), GCOMPACT_BAD_PREDICATE);
}
END_TEST

START_TEST(a_plan_is_described_in_order) {
    gcompact_plan *plan;
    REFUSED(BAD_ARGUMENT, "NULL", gcompact_plan_new, NULL);
    REFUSED(BAD_ARGUMENT, "NULL", gcompact_add_mask, NULL);
    MUST(gcompact_plan_new, &plan);
    REFUSED(BAD_ARGUMENT, "before their fields", gcompact_add_field, plan, "a", "f32", 0);
    REFUSED(BAD_ARGUMENT, "no array 0", gcompact_add_output, plan, GCOMPACT_OUTPUT_KEPT, 0);
    REFUSED(BAD_ARGUMENT, "no gcompact_output", gcompact_add_output, plan, (gcompact_output)7, 0);
    REFUSED(BAD_ARGUMENT, "2 GiB", gcompact_add_rows, plan, (size_t)1 << 31);
    REFUSED(BAD_ARGUMENT, "NULL", gcompact_add_array, plan, "a", NULL);
    MUST(gcompact_add_rows, plan, 4);
    REFUSED(BAD_ARGUMENT, "4 bytes", gcompact_add_field, plan, "a", "f32", 1);
    REFUSED(BAD_ARGUMENT, "4 bytes", gcompact_add_field, plan, "a", "f32", SIZE_MAX);
    MUST(gcompact_add_field, plan, "a", "f32", 0);
    MUST(gcompact_add_mask, plan);
    REFUSED(BAD_ARGUMENT, "a mask already", gcompact_add_mask, plan);
    REFUSED(BAD_ARGUMENT, "1 to 32 axes", gcompact_add_output, plan, GCOMPACT_OUTPUT_COORDINATES, 33);
    REFUSED(BAD_ARGUMENT, "4 or 8", gcompact_add_output, plan, GCOMPACT_OUTPUT_OFFSETS, 2);
    REFUSED(BAD_TYPE, "not one real number", gcompact_add_table, plan, "t", "f32[2]");
    REFUSED(BAD_TYPE, "convert it", gcompact_add_table, plan, "t", "f32be");
    REFUSED(BAD_TYPE, "convert it", gcompact_add_scalar, plan, "t", "u64");
    REFUSED(BAD_TYPE, "i64, u64 or f64", gcompact_set_list, plan, "ids", "i32", input, 1);
    MUST(gcompact_set_float, plan, "t", 2);

    gcompact_batch batch = {sizeof batch, 5, (const void *[]){input, "\1\1\1\1\0"}};
    size_t kept;
    REFUSED(BAD_ARGUMENT, "not compiled", gcompact_run, plan, &batch, &kept);
    ck_assert_ptr_null(gcompact_plan_kernel(plan));
    REFUSED(BAD_PREDICATE, "no field", gcompact_compile, plan, "b > t", NULL);
    REFUSED(BAD_ARGUMENT, "in host memory", gcompact_compile, plan, "a > t",
            &((gcompact_options){sizeof(gcompact_options), "fused"}));
    REFUSED(BAD_ARGUMENT, "on_gpu", gcompact_compile, plan, "a > t",
            &((gcompact_options){sizeof(gcompact_options), .gpu = 1}));
    REFUSED(BAD_ARGUMENT, "on_gpu", gcompact_compile, plan, "a > t",
            &((gcompact_options){sizeof(gcompact_options), "scalar", .gpu = 1}));
    REFUSED(UNAVAILABLE, "GPU", gcompact_compile, plan, "a > t",
            &((gcompact_options){sizeof(gcompact_options), .gpu = 200, .on_gpu = 1}));
    MUST(gcompact_compile, plan, "a > t", NULL);
    REFUSED(BAD_ARGUMENT, "is compiled", gcompact_add_rows, plan, 4);
    REFUSED(BAD_ARGUMENT, "is compiled", gcompact_compile, plan, "a > t", NULL);
    REFUSED(BAD_ARGUMENT, "no parameter 'u'", gcompact_set_float, plan, "u", 0);
    REFUSED(BAD_ARGUMENT, "declared as a float", gcompact_set_integer, plan, "t", 0);
    ck_assert_uint_eq(run_plan(plan, batch), 1);
    gcompact_plan_free(plan);
    gcompact_plan_free(NULL);
}
END_TEST

START_TEST(a_bad_batch_is_refused_before_anything_is_written) {
    gcompact_plan *plan = plan_to_keep("f32");
    MUST(gcompact_add_output, plan, GCOMPACT_OUTPUT_REJECTS, 0);
    MUST(gcompact_compile, plan, "x > prev", NULL);
    ck_assert(gcompact_plan_uses_position(plan));
    float memory[15] = {1, 2, 3, 4, 5};
    const void *array = memory;
    void *outputs[] = {memory + 5, memory + 10};
    const gcompact_batch good = {sizeof good, 5, &array, NULL, outputs, (size_t[]){5, 5}};
    gcompact_batch batch;
    size_t kept = 77;
#define BAD_BATCH(change, words)                                                                             \
    (batch = good, batch.change, REFUSED(BAD_ARGUMENT, words, gcompact_run, plan, &batch, &kept))
    BAD_BATCH(struct_size = 0, "sizeof(gcompact_batch)");
    BAD_BATCH(arrays = NULL, "no arrays");
    BAD_BATCH(arrays = (const void *[]){NULL}, "array 0 is NULL");
    BAD_BATCH(strides = (ptrdiff_t[]){PTRDIFF_MAX}, "too large");
    BAD_BATCH(first_index = INT64_MAX, "INT64_MAX");
    BAD_BATCH(capacities = NULL, "no capacities");
    BAD_BATCH(previous = (const void *[]){NULL}, "previous row of array 0");
    BAD_BATCH(previous = (const void *[]){memory + 5}, "output 0 overlaps the previous row of array 0");
    BAD_BATCH(outputs = ((void *[]){memory + 4, memory + 10}), "output 0 overlaps array 0");
    BAD_BATCH(outputs = ((void *[]){memory + 6, memory + 10}), "outputs 0 and 1 overlap");
    BAD_BATCH(outputs = ((void *[]){memory + 5, NULL}), "output 1 is NULL");
    BAD_BATCH(workspace = memory, "on_gpu");
    REFUSED(BAD_ARGUMENT, "on_gpu", gcompact_enqueue, plan, &good, &(uint64_t){0});
    REFUSED(BAD_ARGUMENT, "`kept`", gcompact_run, plan, &good, NULL);
    ck_assert_uint_eq(kept, 77);
    ck_assert_mem_eq(memory, ((float[15]){1, 2, 3, 4, 5}), sizeof memory);
    ck_assert_uint_eq(run_plan(plan, good), 4);
    gcompact_plan_free(plan);
}
END_TEST

START_TEST(a_later_versions_struct_works_until_it_sets_a_new_member) {
    struct {
        gcompact_batch known;
        uint64_t added;
    } later = {{sizeof later, 5, (const void *[]){input}}};
    gcompact_plan *plan = plan_to_keep("f32");
    size_t kept;
    MUST(gcompact_compile, plan, "> 0", NULL);
    MUST(gcompact_run, plan, &later.known, &kept);
    ck_assert_uint_eq(kept, 3);
    later.added = 1;
    REFUSED(UNAVAILABLE, "update gcompact", gcompact_run, plan, &later.known, &kept);
    gcompact_plan_free(plan);
}
END_TEST

START_TEST(the_first_released_sizes_of_the_structs_work) {
    gcompact_plan *plan = plan_to_keep("f32");
    size_t kept;
    MUST(gcompact_compile, plan, "> 0", &(gcompact_options){32});
    MUST(gcompact_run, plan, (&(gcompact_batch){96, 5, (const void *[]){input}}), &kept);
    ck_assert_uint_eq(kept, 3);
    ck_assert_uint_eq(sizeof(gcompact_error), 2048);
    gcompact_plan_free(plan);
}
END_TEST

static void flush_subnormals(void) {
#ifdef __x86_64__
    __builtin_ia32_ldmxcsr(__builtin_ia32_stmxcsr() | 0x8040);
#else
    __asm__ volatile("mrs x9, fpcr; orr x9, x9, #(1 << 24); msr fpcr, x9" : : : "x9");
#endif
}

START_TEST(the_callers_floating_point_mode_changes_nothing) {
    // Enough for several threads.
    enum { COPIES = 1 << 19 };
    static float values[COPIES][3];
    for (size_t k = 0; k < COPIES; k++)
        memcpy(values[k], (float[]){0.1f, 1e-40f, 3}, sizeof values[k]);
    static const struct {
        const char *predicate;
        size_t kept;
    } cases[] = {{"x == 0.1", 1}, {"x == 1e-40", 1}, {"x > 0", 3}, {"x * 2 > 0", 3}, {"x - 1e-10 == x", 2}};
    fesetround(FE_DOWNWARD);
    flush_subnormals();
    for (size_t k = 0; k < GC_LENGTH(cases); k++) {
        size_t kept;
        MUST(gcompact_filter, "f32", cases[k].predicate, values, (size_t)COPIES * 3, NULL, 0, &kept);
        ck_assert_msg(kept == cases[k].kept * COPIES, "%s keeps %zu", cases[k].predicate, kept);
    }
    const volatile float subnormal = values[0][1];
    // Volatile, or the compiler may put the product off until the mode is reset.
    const volatile bool is_still_set = fegetround() == FE_DOWNWARD && subnormal * 2 == 0;
    fesetenv(FE_DFL_ENV);
    ck_assert(is_still_set);
}
END_TEST

START_TEST(a_hundred_thousand_plans_leak_nothing) {
    static const char *const predicates[] = {"> 0", "x * x in (1, 9) or isnan", "x >", "y > 0"};
    size_t kept = 0, refused = 0, total = 0;
    const int held = blocks_held;
    for (size_t k = 0; k < 100000; k++)
        if (gcompact_filter("f32", predicates[k % 4], input, 5, NULL, 0, &kept, NULL) == GCOMPACT_OK)
            total += kept;
        else
            refused++;
    const int leaked = blocks_held - held;
    ck_assert_int_eq(leaked, 0);
    ck_assert_uint_eq(refused, 50000);
    ck_assert_uint_eq(total, 150000);
}
END_TEST

Suite *library_call_suite(void) {
    Suite *suite = suite_create("library");
    TCase *tcase = tcase_create("calls");
    tcase_add_test(tcase, one_call_filters);
    tcase_add_test(tcase, bad_types_and_predicates_are_pointed_at);
    tcase_add_test(tcase, a_plan_is_described_in_order);
    tcase_add_test(tcase, a_bad_batch_is_refused_before_anything_is_written);
    tcase_add_test(tcase, a_later_versions_struct_works_until_it_sets_a_new_member);
    tcase_add_test(tcase, the_first_released_sizes_of_the_structs_work);
    tcase_add_test(tcase, the_callers_floating_point_mode_changes_nothing);
    tcase_add_test(tcase, a_hundred_thousand_plans_leak_nothing);
    suite_add_tcase(suite, tcase);
    return suite;
}
