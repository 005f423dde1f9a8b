// Runs through the public functions, on guarded memory. A test's loop index is its kernel.
#include "client.h"

#include <stdlib.h>

static const struct {
    gcompact_output public;
    gc_output_kind own;
} kinds[] = {{GCOMPACT_OUTPUT_KEPT, GC_OUT_KEPT},
             {GCOMPACT_OUTPUT_REJECTS, GC_OUT_REJECTS},
             {GCOMPACT_OUTPUT_INDICES, GC_OUT_INDEX},
             {GCOMPACT_OUTPUT_MASK, GC_OUT_MASK},
             {GCOMPACT_OUTPUT_SCAN, GC_OUT_SCAN}};
enum { KINDS = GC_LENGTH(kinds) };

static guarded guarded_copy(const void *bytes, size_t size) {
    const guarded copy = open_guarded(size);
    if (size) memcpy(copy.bytes, bytes, size);
    return copy;
}

// NULL if the predicate has a function that only the CPU has.
static gcompact_plan *plan_for_trial(const trial *t, gc_kernel kernel) {
    gcompact_plan *plan;
    gcompact_options options = options_for(kernel);
    options.invert = t->invert;
    MUST(gcompact_plan_new, &plan);
    MUST(gcompact_add_array, plan, NULL, t->type);
    MUST(gcompact_set_float, plan, "nan", NAN);
    if (t->has_mask) MUST(gcompact_add_mask, plan);
    for (size_t k = 0; k < KINDS; k++)
        MUST(gcompact_add_output, plan, kinds[k].public, 0);
    gcompact_error error;
    const gcompact_status status = gcompact_compile(plan, t->predicate, &options, &error);
    if (status == GCOMPACT_OK) return plan;
    if (status != GCOMPACT_UNAVAILABLE || !options.on_gpu || !strstr(error.message, "CPU"))
        ck_abort_msg("%s", error.message);
    gcompact_plan_free(plan);
    return NULL;
}

static void check_every_output(trial *t, const gcompact_plan *plan) {
    const guarded inputs[] = {guarded_copy(t->elements, t->count * t->size),
                              guarded_copy(t->mask.data, t->count),
                              guarded_copy(t->elements - t->size, t->size)};
    gc_buffer expected[KINDS] = {{0}};
    guarded memory[KINDS];
    void *outputs[KINDS];
    size_t capacities[KINDS];
    for (size_t k = 0; k < KINDS; k++) {
        const size_t item_size = gc_output_has_rows(kinds[k].own) ? t->size
                                 : kinds[k].own == GC_OUT_MASK    ? 1
                                                                  : 8;
        expected_output(t, kinds[k].own, &expected[k]);
        const size_t items = expected[k].size / item_size;
        capacities[k] = random_below(2) ? items : random_below(items + 70);
        memory[k] = open_guarded(capacities[k] * item_size);
        outputs[k] = memory[k].bytes;
    }
    const size_t kept = run_plan(
        plan, (gcompact_batch){.count = t->count,
                               .arrays = (const void *[]){inputs[0].bytes, inputs[1].bytes},
                               .outputs = outputs,
                               .capacities = capacities,
                               .first_index = t->first_index,
                               .previous = t->first_index ? (const void *[]){inputs[2].bytes, NULL} : NULL,
                               .threads = random_below(5)});
    if (kept * t->size != expected[0].size) ck_abort_msg("%s: kept %zu", t->predicate, kept);
    for (size_t k = 0; k < KINDS; k++) {
        // The room that is left over must stay as it was.
        memory[k].size = expected[k].size = gc_min(expected[k].size, memory[k].size);
        assert_same_bytes(&(gc_buffer){.data = memory[k].bytes, .size = memory[k].size}, &expected[k],
                          t->predicate);
        close_guarded(memory[k]);
        gc_buffer_release(&expected[k]);
    }
    for (size_t k = 0; k < GC_LENGTH(inputs); k++)
        close_guarded(inputs[k]);
}

START_TEST(random_predicates_with_any_capacity) {
    seed_random(setting("TEST_SEED", 21));
    for (size_t round = setting("TEST_PLANS", gc_kernel_is_on_gpu(_i) ? 12 : 300); round > 0; round--) {
        trial t;
        // A few are long enough for several threads.
        open_random_trial(&t, round % 100 == 7 ? 250000 : random_below(random_below(4) ? 200 : 5000));
        t.has_mask = !random_below(4);
        t.first_index = random_below(2) ? 0 : random_bits() >> 20;
        judge_trial(&t);
        gcompact_plan *plan = plan_for_trial(&t, _i);
        if (plan) check_every_output(&t, plan);
        gcompact_plan_free(plan);
        close_trial(&t);
    }
}
END_TEST

static guarded counting_from_zero(size_t count) {
    const guarded numbers = open_guarded(count * sizeof(int32_t));
    for (size_t k = 0; k < count; k++)
        ((int32_t *)numbers.bytes)[k] = (int32_t)k;
    return numbers;
}

// A row's bytes are all alike, and it is kept if they are at most 30. The output starts `shift` bytes into
// its memory.
static void check_padding(const gcompact_plan *plan, size_t row_size, size_t count, size_t capacity,
                          size_t shift) {
    const guarded rows = open_guarded(count * row_size), output = open_guarded(shift + capacity * row_size);
    gc_buffer expected = {0};
    ck_assert(gc_buffer_reset(&expected, output.size, &(gc_error){0}));
    memset(output.bytes, 0xA5, output.size);
    memset(expected.data, 0xA5, output.size);
    memset(expected.data + shift, 0, gc_min(capacity, count) * row_size);
    size_t kept = 0;
    for (const uint8_t *row = rows.bytes; row < rows.bytes + rows.size; row += row_size) {
        memset((uint8_t *)row, 1 + (int)random_below(100), row_size);
        if (*row <= 30 && kept++ < capacity)
            memcpy(expected.data + shift + (kept - 1) * row_size, row, row_size);
    }
    ck_assert_uint_eq(run_plan(plan, (gcompact_batch){.count = count,
                                                      .arrays = (const void *[]){rows.bytes},
                                                      .outputs = (void *[]){output.bytes + shift},
                                                      .capacities = &capacity,
                                                      .pads_with_zeros = true}),
                      kept);
    assert_same_bytes(&(gc_buffer){.data = output.bytes, .size = output.size}, &expected, "the padded rows");
    gc_buffer_release(&expected);
    close_guarded(rows);
    close_guarded(output);
}

START_TEST(outputs_are_padded_with_zeros) {
    static const struct {
        const char *type, *predicate;
        size_t row_size;
    } jobs[] = {{"u8", "x <= 30", 1},           {"u32", "x <= 0x1E1E1E1E", 4},
                {"u8[3]", "$1 <= 30", 3},       {"u8[100]", "$1 <= 30", 100},
                {"u8[1100]", "$1 <= 30", 1100}, {"u8[1100]", "max <= 30", 1100}};
    const gcompact_options options = options_for(_i);
    seed_random(22);
    for (size_t k = 0; k < GC_LENGTH(jobs); k++) {
        gcompact_plan *plan = plan_to_keep(jobs[k].type);
        MUST(gcompact_compile, plan, jobs[k].predicate, &options);
        const size_t counts[] = {1, 77, 600011 / jobs[k].row_size};
        for (const size_t *count = counts; count < counts + GC_LENGTH(counts); count++)
            for (size_t fifths = 1; fifths <= 6; fifths += 1 + fifths / 4)
                check_padding(plan, jobs[k].row_size, *count, *count * fifths / 5 + 1, random_below(16));
        gcompact_plan_free(plan);
    }
}
END_TEST

START_TEST(parameters_change_between_runs) {
    enum { COUNT = 3000, LONG_LIST = 700 };
    const guarded numbers = counting_from_zero(COUNT);
    const gcompact_batch batch = {.count = COUNT, .arrays = (const void *[]){numbers.bytes}};
    const gcompact_options options = options_for(_i);
    gcompact_plan *plan = plan_to_keep("i32");
    MUST(gcompact_set_float, plan, "low", 9.5);
    MUST(gcompact_set_integer, plan, "step", 1);
    MUST(gcompact_set_list, plan, "unwanted", "i64", NULL, 0);
    MUST(gcompact_compile, plan, "x > low and x % step == 0 and x not in unwanted", &options);
    ck_assert_str_eq(gcompact_plan_kernel(plan), options.kernel);
    ck_assert_uint_eq(run_plan(plan, batch), 2990);
    MUST(gcompact_set_unsigned, plan, "step", 10);
    ck_assert_uint_eq(run_plan(plan, batch), 299);
    MUST(gcompact_set_list, plan, "unwanted", "f64", ((double[]){20, 20, 30.5, NAN, 2990}), 5);
    ck_assert_uint_eq(run_plan(plan, batch), 297);
    uint64_t fours[LONG_LIST];
    for (size_t k = 0; k < LONG_LIST; k++)
        fours[k] = 4 * (LONG_LIST - k);
    MUST(gcompact_set_list, plan, "unwanted", "u64", fours, LONG_LIST);
    ck_assert_uint_eq(run_plan(plan, batch), 299 - 2800 / 20);
    MUST(gcompact_set_float, plan, "low", NAN);
    ck_assert_uint_eq(run_plan(plan, batch), 0);
    gcompact_plan_free(plan);
    close_guarded(numbers);
}
END_TEST

START_TEST(fields_of_a_struct_and_a_reversed_array) {
    typedef struct { // NOLINT(clang-analyzer-optin.performance.Padding): padding must be copied too
        char tag;
        double weight;
        int16_t place[2];
    } parcel;
    const parcel parcels[] = {{'a', 5, {0, 1}}, {'b', 1, {0, 1}}, {'c', 5, {1, 0}}, {'d', 4, {0, 7}}};
    const float limits[] = {3, 0, 2, 4}; // last first
    const guarded memory[] = {guarded_copy(parcels, sizeof parcels), guarded_copy(limits, sizeof limits),
                              open_guarded(2 * sizeof(parcel)), open_guarded(2 * sizeof(float))};
    const gcompact_options options = options_for(_i);
    gcompact_plan *plan;
    MUST(gcompact_plan_new, &plan);
    MUST(gcompact_add_rows, plan, sizeof(parcel));
    MUST(gcompact_add_field, plan, "weight", "f64", offsetof(parcel, weight));
    MUST(gcompact_add_field, plan, "place", "i16[2]", offsetof(parcel, place));
    MUST(gcompact_add_array, plan, "limit", "f32");
    MUST(gcompact_add_output, plan, GCOMPACT_OUTPUT_KEPT, 0);
    MUST(gcompact_add_output, plan, GCOMPACT_OUTPUT_REJECTS, 1);
    MUST(gcompact_compile, plan, "weight > limit and place[1] > 0", &options);
    ck_assert(!gcompact_plan_uses_position(plan));
    const gcompact_batch batch = {.count = 4,
                                  .arrays =
                                      (const void *[]){memory[0].bytes, memory[1].bytes + 3 * sizeof(float)},
                                  .strides = (ptrdiff_t[]){sizeof(parcel), -(ptrdiff_t)sizeof(float)},
                                  .outputs = (void *[]){memory[2].bytes, memory[3].bytes},
                                  .capacities = (size_t[]){2, 2}};
    ck_assert_uint_eq(run_plan(plan, batch), 2);
    ck_assert_mem_eq(memory[2].bytes, memory[0].bytes, sizeof(parcel));
    ck_assert_mem_eq(memory[2].bytes + sizeof(parcel), memory[0].bytes + 3 * sizeof(parcel), sizeof(parcel));
    ck_assert_mem_eq(memory[3].bytes, ((float[]){2, 0}), 2 * sizeof(float));
    gcompact_plan_free(plan);
    for (size_t k = 0; k < GC_LENGTH(memory); k++)
        close_guarded(memory[k]);
}
END_TEST

enum { CALLERS = 8, SHARED_COUNT = 600000 };

typedef struct {
    const gcompact_plan *shared;
    gc_kernel kernel;
    const void *numbers;
    guarded output;
    int32_t step;
    bool is_right;
} caller;

static bool keeps_multiples(const gcompact_plan *plan, const caller *self, int32_t step) {
    const size_t kept = run_plan(plan, (gcompact_batch){.count = SHARED_COUNT,
                                                        .arrays = &self->numbers,
                                                        .outputs = (void *[]){self->output.bytes},
                                                        .capacities = (size_t[]){SHARED_COUNT},
                                                        .threads = 2});
    bool is_right = kept == gc_divide_up(SHARED_COUNT, (size_t)step);
    for (size_t k = 0; is_right && k < kept; k++)
        is_right = ((const int32_t *)self->output.bytes)[k] == (int32_t)k * step;
    return is_right;
}

static gcompact_plan *plan_for_multiples(gc_kernel kernel, int32_t step) {
    const gcompact_options options = options_for(kernel);
    gcompact_plan *plan = plan_to_keep("i32");
    MUST(gcompact_set_integer, plan, "step", step);
    MUST(gcompact_compile, plan, "x % step == 0", &options);
    return plan;
}

static void *call(void *argument) {
    caller *self = argument;
    gcompact_plan *own = plan_for_multiples(self->kernel, self->step);
    self->is_right = keeps_multiples(self->shared, self, 3) && keeps_multiples(own, self, self->step);
    gcompact_plan_free(own);
    return NULL;
}

START_TEST(eight_threads_share_a_plan_and_make_their_own) {
    const guarded numbers = counting_from_zero(SHARED_COUNT);
    gcompact_plan *shared = plan_for_multiples(_i, 3);
    caller callers[CALLERS];
    pthread_t threads[CALLERS];
    for (int k = 0; k < CALLERS; k++)
        callers[k] = (caller){shared, _i, numbers.bytes, open_guarded(numbers.size), 5 + k};
    for (int k = 0; k < CALLERS; k++)
        ck_assert_int_eq(pthread_create(&threads[k], NULL, call, &callers[k]), 0);
    for (int k = 0; k < CALLERS; k++)
        pthread_join(threads[k], NULL);
    for (int k = 0; k < CALLERS; k++) {
        ck_assert(callers[k].is_right);
        close_guarded(callers[k].output);
    }
    gcompact_plan_free(shared);
    close_guarded(numbers);
}
END_TEST

// A call that fails must leave the plan as it was, so trying it again must work.
#define RETRY(function, ...)                                                                                 \
    do {                                                                                                     \
        const gcompact_status first_try = function(__VA_ARGS__, NULL);                                       \
        if (first_try != GCOMPACT_OK && first_try != GCOMPACT_NO_MEMORY)                                     \
            ck_abort_msg(#function " gave %d when allocation %d failed", first_try, failing_allocation);     \
        if (first_try != GCOMPACT_OK) MUST(function, __VA_ARGS__);                                           \
    } while (0)

static size_t count_with_retries(gc_kernel kernel, const void *numbers) {
    const int64_t wanted[40] = {7, 70, 700, 7000, 70000, 700000};
    const gcompact_options options = options_for(kernel);
    gcompact_plan *plan;
    RETRY(gcompact_plan_new, &plan);
    RETRY(gcompact_add_rows, plan, 4);
    RETRY(gcompact_add_field, plan, "halves", "u16[2]", 0);
    RETRY(gcompact_add_array, plan, "id", "i32");
    RETRY(gcompact_add_output, plan, GCOMPACT_OUTPUT_INDICES, 0);
    RETRY(gcompact_set_list, plan, "wanted", "i64", wanted, 1);
    RETRY(gcompact_set_float, plan, "t", 0);
    RETRY(gcompact_compile, plan, "id in wanted and halves[0] * 2 > t", &options);
    RETRY(gcompact_set_list, plan, "wanted", "i64", wanted, GC_LENGTH(wanted));
    RETRY(gcompact_set_float, plan, "t", 14);
    gcompact_batch batch = {sizeof batch, SHARED_COUNT, (const void *[]){numbers, numbers}, .threads = 3};
    size_t kept = 0;
    open_workspace(plan, &batch);
    RETRY(gcompact_run, plan, &batch, &kept);
    close_workspace(&batch);
    gcompact_plan_free(plan);
    return kept;
}

START_TEST(each_allocation_fails_in_turn) {
    const guarded numbers = counting_from_zero(SHARED_COUNT);
    ck_assert_uint_eq(count_with_retries(_i, numbers.bytes), 4); // on a GPU, this compiles what is then kept
    const int held = blocks_held;
    int failed = 0;
    do {
        allocations = 0;
        failing_allocation = ++failed;
        const size_t kept = count_with_retries(_i, numbers.bytes);
        failing_allocation = 0;
        if (kept != 4 || blocks_held != held)
            ck_abort_msg("allocation %d: kept %zu, leaked %d", failed, kept, blocks_held - held);
    } while (allocations >= failed);
    ck_assert_int_gt(failed, 20);
    close_guarded(numbers);
}
END_TEST

Suite *library_run_suite(gc_kernel kernel) {
    Suite *suite = suite_create("library");
    TCase *tcase = case_for_kernel(suite, kernel);
    const TTest *tests[] = {random_predicates_with_any_capacity,
                            outputs_are_padded_with_zeros,
                            parameters_change_between_runs,
                            fields_of_a_struct_and_a_reversed_array,
                            eight_threads_share_a_plan_and_make_their_own,
                            each_allocation_fails_in_turn,
                            NULL};
    for (size_t k = 0; tests[k]; k++)
        tcase_add_loop_test(tcase, tests[k], (int)kernel, (int)kernel + 1);
    return suite;
}
