// Plans on several named columns, with strides and capacities. Every column and output lies between two pages
// that can't be touched, hard against one or the other. A test's loop index is its kernel.
#include "../guarded.h"
#include "../support.h"

#include "pred/reference.h"

#include <stdio.h>

enum { MOST_COLUMNS = 4, MOST_OUTPUTS = 5 };

static gc_error error;

static void fill_row(uint8_t *row, const gc_layout *layout) {
    for (size_t k = 0; k < layout->size; k++)
        row[k] = (uint8_t)random_bits();
    const gc_field field = gc_layout_item(layout, 0);
    gc_store_bits(row + field.offset, random_value(field.type), gc_type_width(field.type), field.big_endian);
}

static ptrdiff_t random_stride(size_t size) {
    switch (random_below(8)) {
    case 0: return -(ptrdiff_t)size;
    case 1: return (ptrdiff_t)(size + 1 + random_below(9));
    case 2: return (ptrdiff_t)(size * random_below(4));
    default: return (ptrdiff_t)size;
    }
}

static gc_column make_column(const gc_layout *layout, size_t count, guarded memory[2]) {
    const ptrdiff_t stride = random_stride(layout->size);
    const size_t span = count ? (count - 1) * (size_t)(stride < 0 ? -stride : stride) : 0;
    memory[0] = open_guarded(count ? span + layout->size : 0);
    memory[1] = open_guarded(layout->size);
    uint8_t *data = memory[0].bytes + (stride < 0 ? span : 0);
    for (size_t k = 0; k < count; k++)
        fill_row(data + (ptrdiff_t)k * stride, layout);
    fill_row(memory[1].bytes, layout);
    return (gc_column){data, stride, memory[1].bytes};
}

static size_t random_count(void) {
    static const size_t near[] = {0, 64, 128, 512, 1024, 4096};
    return random_below(2) ? PICK(near) + random_below(3) : random_below(random_below(4) ? 140 : 6000);
}

static size_t run_once(gc_kernel kernel, const gc_task *task, const gc_batch *batch) {
    size_t kept = 0;
    if (mapping_gpu) {
        const gc_gpu_method method = kernel == GC_FUSED ? GC_ONE_PASS : GC_THREE_STEPS;
        gc_queue queue;
        ASSERT_OK(gc_queue_open(&queue, mapping_gpu, task, method, &error) && queue.task.method == method &&
                      gc_queue_compact(&queue, batch, &error) && gc_queue_wait(&queue, &error),
                  error);
        kept = *queue.kept;
        gc_queue_close(&queue);
        return kept;
    }
    gc_executor *executor = backends[kernel]->open_executor(backends[kernel], task, &error);
    if (!executor || !executor->run(executor, batch, &kept, &error)) ck_abort_msg("%s", error.message);
    executor->close(executor);
    return kept;
}

static void check_outputs(gc_kernel kernel, const gc_task *task, gc_batch batch, const uint8_t *selected,
                          const char *what) {
    size_t expected_kept = 0, kept = 0;
    for (size_t k = 0; k < batch.count; k++)
        expected_kept += selected[k];
    guarded memory[MOST_OUTPUTS] = {{0}};
    gc_output_buffer outputs[MOST_OUTPUTS];
    for (size_t k = 0; k < task->output_count; k++) {
        const size_t items = gc_output_items(task->outputs[k].kind, batch.count, expected_kept);
        const size_t capacities[] = {items, items, random_below(items + 1), items + random_below(20),
                                     batch.count},
                     capacity = PICK(capacities);
        memory[k] = open_guarded(capacity * gc_output_item_size(task, k));
        outputs[k] = (gc_output_buffer){memory[k].bytes, capacity};
    }
    batch.outputs = outputs;
    kept = run_once(kernel, task, &batch);
    if (kept != expected_kept) ck_abort_msg("%s: kept %zu for %zu", what, kept, expected_kept);

    gc_buffer expected = {0};
    for (size_t k = 0; k < task->output_count; k++) {
        expected_items(task, k, &batch, selected, &expected);
        expected.size = gc_min(expected.size, memory[k].size);
        assert_same_bytes(&(gc_buffer){.data = memory[k].bytes, .size = expected.size}, &expected, what);
        // On the CPU, the unused capacity counts as outside too.
        if (!gc_kernel_is_on_gpu(kernel)) memory[k].size = expected.size;
        close_guarded(memory[k]);
    }
    gc_buffer_release(&expected);
}

static void check_random_plans(gc_kernel kernel) {
    static const char *const types[] = {
        "u8",          "i16be",       "f16",        "f32",         "f32",           "i64",
        "f64",         "u8,pad[2]",   "pad[1],i32", "f32,pad[8]",  "pad[9],u32",    "f64,pad[8]",
        "i16,pad[18]", "pad[28],f32", "u8,pad[32]", "pad[299],i8", "i32,pad[1036]", "f32,pad[1024]"};
    static const char *const names[MOST_COLUMNS] = {"a", "b", "c", "d"};
    static const char *const predicates[][4] = {
        {"a > 0", "a != 77", "a != prev(a)", "a * 2 > 1 or i % 3 == 0"},
        {"b > 0", "a < b", "prev(b) <= a", "true"}};
    seed_random(setting("TEST_SEED", 14));
    for (size_t round = setting("TEST_COLUMNS", gc_kernel_is_on_gpu(kernel) ? 100 : 3000); round > 0;
         round--) {
        const size_t column_count = random_below(2) ? 1 : 1 + random_below(MOST_COLUMNS);
        const char *predicate = PICK(predicates[column_count > 1 && random_below(2)]);
        gc_column columns[MOST_COLUMNS];
        guarded memory[MOST_COLUMNS][2];
        const gc_batch batch = {columns, NULL, random_count(), random_bits() >> 20,
                                .has_previous = random_below(2)};
        gc_plan plan = {0};
        for (size_t k = 0; k < column_count; k++) {
            gc_layout layout = {0};
            ASSERT_OK(gc_layout_parse(PICK(types), &layout, &error) &&
                          gc_plan_add_column(&plan, names[k], &layout, layout.size, &error),
                      error);
            columns[k] = make_column(&layout, batch.count, memory[k]);
            gc_layout_release(&layout);
        }
        for (size_t k = random_below(MOST_OUTPUTS); k < MOST_OUTPUTS; k++)
            gc_plan_add_output(&plan,
                               random_below(2) ? GC_OUT_KEPT : (gc_output_kind)random_below(GC_OUTPUT_KINDS),
                               random_below(column_count), &error);
        gc_buffer selected = {0};
        ASSERT_OK(gc_plan_parse(&plan, (gc_predicates){&predicate, 1}, &error) &&
                      gc_plan_compile(&plan, &error) && gc_buffer_reset(&selected, batch.count, &error) &&
                      gc_reference_select(&plan.tree, GC_ITEMS(plan.locations, gc_location), &batch,
                                          selected.data, &error),
                  error);

        char what[100];
        snprintf(what, sizeof what, "round %zu, %zu elements: %s", round, batch.count, predicate);
        for (size_t k = 0; mapping_gpu && k < column_count; k++)
            plan.task.is_strided |= columns[k].stride != (ptrdiff_t)plan.task.row_sizes[k];
        check_outputs(kernel, &plan.task, batch, selected.data, what);
        for (size_t k = 0; k < 2 * column_count; k++)
            close_guarded(memory[k / 2][k % 2]);
        gc_buffer_release(&selected);
        gc_plan_release(&plan);
    }
}

// A GPU copies adjacent rows of words in one piece, and wide rows by their positions.
START_TEST(adjacent_wide_rows_of_words) {
    enum { COUNT = 700, FIRST = 40, END = 650 };
    static uint32_t words[COUNT * 257];
    static const char *const types[] = {"u32[257]", "u32[3]"};
    for (size_t k = 0; k < GC_LENGTH(words); k++)
        words[k] = (uint32_t)k;
    uint8_t selected[COUNT] = {0};
    memset(selected + FIRST, 1, END - FIRST);
    gc_column columns[2];
    gc_plan plan = {0};
    for (size_t k = 0; k < 2; k++) {
        gc_layout layout = {0};
        ASSERT_OK(gc_layout_parse(types[k], &layout, &error) &&
                      gc_plan_add_column(&plan, k ? "b" : "a", &layout, layout.size, &error) &&
                      gc_plan_add_output(&plan, GC_OUT_KEPT, k, &error) &&
                      gc_plan_add_output(&plan, GC_OUT_REJECTS, k, &error),
                  error);
        columns[k] = (gc_column){(const uint8_t *)words, (ptrdiff_t)layout.size};
        gc_layout_release(&layout);
    }
    const char *predicate = "40 <= i < 650";
    ASSERT_OK(gc_plan_parse(&plan, (gc_predicates){&predicate, 1}, &error) && gc_plan_compile(&plan, &error),
              error);
    check_outputs(_i, &plan.task, (gc_batch){columns, NULL, COUNT}, selected, predicate);
    gc_plan_release(&plan);
}
END_TEST

START_TEST(nothing_outside_is_touched) {
    check_random_plans(_i);
}
END_TEST

START_TEST(nor_when_the_device_is_given_the_memory_itself) {
    mapping_gpu = gc_gpu_open(&(gc_gpu_options){0}, &error);
    ASSERT_OK(mapping_gpu && gc_gpu_enter(mapping_gpu, &error), error);
    check_random_plans(_i);
    gc_gpu_leave(mapping_gpu);
    gc_gpu_close(mapping_gpu);
    mapping_gpu = NULL;
}
END_TEST

// Long enough to be tested and packed in one pass. The end may keep much, little or nothing.
START_TEST(nor_past_the_kept_of_a_long_column) {
    static const char *const types[] = {"i8", "i16", "f32", "f64", "i64be", "i32[3]", "i32[4]"};
    seed_random(setting("TEST_SEED", 15));
    for (size_t round = setting("TEST_COLUMNS", 3000) / 10; round > 0; round--) {
        trial t;
        ck_assert(open_trial(&t, PICK(types), random_below(2) ? "$1 > 0" : "$1 * $1 + $1 > 1"));
        fill_trial(&t, (17000 + random_below(20000)) / t.size);
        const size_t dropped = random_below(2) ? random_below(t.count / 32 + 300) : 0;
        memset(t.elements + (t.count - dropped) * t.size, 0, dropped * t.size);
        judge_trial(&t);
        check_outputs(_i, &t.plan.task, trial_batch(&t), t.selected.data, t.predicate);
        close_trial(&t);
    }
}
END_TEST

// The reference reads the same places as the kernels, so this one has its answer written out.
START_TEST(names_lead_to_their_columns) {
    const float weights[] = {1, 2, 3, 4};
    const int16_t points[][3] = {{0, 0, 5}, {0, 0, 1}, {0, 9, 7}, {0, 0, 8}};
    const char tags[] = "aabbccdd";
    gc_layout scalar = {0}, record = {0};
    gc_plan plan = {0};
    ASSERT_OK(gc_layout_parse("f32", &scalar, &error) &&
                  gc_layout_parse("id:i16,pos:i16[2]", &record, &error) &&
                  gc_plan_add_column(&plan, "w", &scalar, 4, &error) &&
                  gc_plan_add_column(&plan, "tag", NULL, 2, &error) &&
                  gc_plan_add_column(&plan, "p", &record, 6, &error) &&
                  gc_plan_add_output(&plan, GC_OUT_KEPT, 1, &error) &&
                  gc_plan_parse(&plan, (gc_predicates){(const char *[]){"p.pos[1] > w and p.pos[0] == 0"}, 1},
                                &error) &&
                  gc_plan_compile(&plan, &error),
              error);
    const gc_column columns[] = {
        {(const uint8_t *)weights, 4}, {(const uint8_t *)tags, 2}, {(const uint8_t *)points, 6}};
    char kept_tags[8];
    size_t kept;
    gc_executor *executor = backends[_i]->open_executor(backends[_i], &plan.task, &error);
    ASSERT_OK(executor && executor->run(executor,
                                        &(gc_batch){columns, &(gc_output_buffer){(uint8_t *)kept_tags, 4}, 4},
                                        &kept, &error),
              error);
    ck_assert_uint_eq(kept, 2);
    ck_assert_mem_eq(kept_tags, "aadd", 4);
    executor->close(executor);
    gc_plan_release(&plan);
    gc_layout_release(&scalar);
    gc_layout_release(&record);
}
END_TEST

Suite *column_suite(gc_kernel kernel) {
    Suite *suite = suite_create("columns");
    TCase *tcase = tcase_create(gc_kernel_name(kernel));
    tcase_add_loop_test(tcase, nothing_outside_is_touched, (int)kernel, (int)kernel + 1);
    tcase_add_loop_test(tcase, adjacent_wide_rows_of_words, (int)kernel, (int)kernel + 1);
    tcase_add_loop_test(tcase, names_lead_to_their_columns, (int)kernel, (int)kernel + 1);
    if (gc_kernel_is_on_gpu(kernel))
        tcase_add_loop_test(tcase, nor_when_the_device_is_given_the_memory_itself, (int)kernel,
                            (int)kernel + 1);
    else
        tcase_add_loop_test(tcase, nor_past_the_kept_of_a_long_column, (int)kernel, (int)kernel + 1);
    suite_add_tcase(suite, tcase);
    return suite;
}
