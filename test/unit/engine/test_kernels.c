// Each kernel against the reference evaluator. A test's loop index is its kernel.
#include "../support.h"

#include "backends/cpu/rewrite.h"

#include <stdio.h>

static const char *const widths[] = {"u8", "u16", "u32", "u64"};

START_TEST(every_type_and_comparison) {
    static const char *const comparisons[] = {"<", "<=", ">", ">=", "==", "!="};
    static const char *const constants[] = {"0",
                                            "-0.0",
                                            "1",
                                            "-3",
                                            "2.5",
                                            "0.1",
                                            "127",
                                            "255",
                                            "-32768",
                                            "65504",
                                            "1e-40",
                                            "1e-60",
                                            "1e39",
                                            "1e999",
                                            "inf",
                                            "-inf",
                                            "nan",
                                            "9223372036854775807",
                                            "18446744073709551615"};
    seed_random(1);
    static const gc_type types[] = GC_SCALAR_TYPES;
    for (const gc_type *type = types; type < types + GC_LENGTH(types); type++)
        for (size_t comparison = 0; comparison < GC_LENGTH(comparisons); comparison++)
            for (size_t constant = 0; constant < GC_LENGTH(constants);
                 constant += 1 + random_below(setting("TEST_STRIDE", 1))) {
                char name[16], predicate[64];
                snprintf(name, sizeof name, "%s%s", gc_type_name(*type), random_below(2) ? "be" : "");
                snprintf(predicate, sizeof predicate, "%s %s", comparisons[comparison], constants[constant]);
                trial t;
                ck_assert(open_trial(&t, name, predicate));
                ck_assert_ptr_nonnull(gc_task_lone_test(&t.plan.task));
                t.invert = random_below(2);
                fill_trial(&t, 300);
                judge_trial(&t);
                check_backend(backends[_i], &t, GC_OUT_KEPT, false);
                close_trial(&t);
            }
}
END_TEST

static bool is_kept(int pattern, size_t k, size_t count) {
    static const size_t percents[] = {1, 10, 50, 90, 99};
    switch (pattern) {
    case 0: return false;
    case 1: return true;
    case 2: return k == 0;
    case 3: return k == count - 1;
    case 4: return k % 2;
    case 5: return k / 777 % 2;
    default: return random_below(100) < percents[pattern - 6];
    }
}

// Round a vector, a run, a block, a slice, a block of slices, and a tile of the fused kernel.
START_TEST(sizes_round_every_boundary) {
    static const size_t boundaries[] = {1, 16, 64, 512, 2048, 4096, 8192, 16384, 73728};
    seed_random(2);
    for (size_t width = 0; width < GC_LENGTH(widths); width++) {
        trial t;
        ck_assert(open_trial(&t, widths[width], "x & 1 == 1"));
        for (size_t boundary = 0; boundary < GC_LENGTH(boundaries); boundary++)
            for (size_t count = gc_divide_up(boundaries[boundary], t.size) - 1, last = count + 2;
                 count <= last; count++)
                for (int pattern = (int)random_below(setting("TEST_STRIDE", 1)); pattern < 11;
                     pattern += (int)setting("TEST_STRIDE", 1)) {
                    fill_trial(&t, count);
                    for (size_t k = 0; k < count; k++)
                        t.elements[k * t.size] = (t.elements[k * t.size] & 0xFE) | is_kept(pattern, k, count);
                    judge_trial(&t);
                    check_backend(backends[_i], &t, GC_OUT_KEPT, false);
                }
        close_trial(&t);
    }
}
END_TEST

START_TEST(every_output_of_scalars_and_records) {
    static const char *const types[] = {"u8",           "i16be",  "f32",           "f64",
                                        "u8[2]",        "u8[3]",  "u16,u8,pad[5]", "u8,u64,i16,pad[2]",
                                        "f32[4]",       "f32[5]", "i8,pad[32]",    "u8,pad[2024]",
                                        "u8,pad[70000]"};
    seed_random(3);
    for (size_t type = 0; type < GC_LENGTH(types); type++)
        for (gc_output_kind kind = 0; kind <= NO_OUTPUT; kind++) {
            trial t;
            ck_assert(open_trial(&t, types[type], random_below(2) ? "$1 > 2" : "$1 > prev($1)"));
            t.invert = random_below(2);
            t.has_mask = random_below(2);
            t.first_index = random_below(2) ? 0 : (UINT64_C(1) << 32) - 100;
            fill_trial(&t, gc_min(5000 + random_below(100), 700000 / t.size));
            judge_trial(&t);
            check_backend(backends[_i], &t, kind, true);
            close_trial(&t);
        }
}
END_TEST

static void random_chain(char *text, size_t size) {
    static const char *const forms[] = {"(%s + %s)",     "(%s - %s)", "(%2$s - %1$s)", "(%s * %s)",
                                        "(%2$s * %1$s)", "(%s / %s)", "(%2$s / %1$s)", "(%s >> %s)",
                                        "(-%s)",         "floor(%s)", "ceil(%s)",      "abs(%s)"};
    static const char *const constants[] = {"3",
                                            "1",
                                            "-7",
                                            "40",
                                            "0",
                                            "0.01",
                                            "-2.5",
                                            "1e30",
                                            "1e-30",
                                            "inf",
                                            "1073741825",
                                            "4294967297",
                                            "0x3FFFFFFFFFFFFFFF"};
    snprintf(text, size, "$1");
    for (size_t links = 1 + random_below(random_below(8) ? 3 : 8); links > 0; links--) {
        char inner[400];
        snprintf(inner, sizeof inner, "%s", text);
        snprintf(text, size, PICK(forms), inner, PICK(constants));
    }
}

// The CPU solves such tests for the field. A narrow field takes every value.
START_TEST(scaled_and_shifted_fields) {
    static const char *const forms[] = {"%s > 0",    "%s >= 0",       "%s <= -2.5",   "%s == 4",
                                        "%s != 0",   "-9 < %s < 100", "not %s < 1e9", "isfinite(%s)",
                                        "isnan(%s)", "prev(%s) < 3"};
    seed_random(setting("TEST_SEED", 9));
    for (size_t round = setting("TEST_CHAINS", gc_kernel_is_on_gpu(_i) ? 10 : 300); round > 0; round--) {
        char type[32], chain[400], predicate[500];
        snprintf(type, sizeof type, "%s%s%s", gc_type_name(random_scalar_type()), random_below(4) ? "" : "be",
                 random_below(4) ? "" : ",pad[3]");
        random_chain(chain, sizeof chain);
        snprintf(predicate, sizeof predicate, PICK(forms), chain);
        trial t;
        if (open_trial(&t, type, predicate)) {
            const size_t width = gc_type_width(gc_layout_item(&t.layout, 0).type);
            t.invert = random_below(2);
            fill_trial(&t, width == 2 ? 1 << 16 : 17000);
            for (size_t k = 0; k < t.count && width <= 2; k++)
                memcpy(t.elements + k * t.size, &k, width);
            judge_trial(&t);
            check_backend(backends[_i], &t, GC_OUT_MASK, false);
        } else {
            ck_assert_msg(strstr(predicate, ">>"), "%s: %s", predicate, t.refusal.message);
        }
        close_trial(&t);
    }
}
END_TEST

START_TEST(only_monotonic_chains_are_solved) {
    static const struct {
        const char *type, *predicate;
        bool is_solved;
    } cases[] = {{"i16", "x * 0.01 - 40 > 20", true}, {"f32", "1 - x / 3 <= 0", true},
                 {"u64", "x >> 9 == 3", true},        {"i32", "x * 5 + 2 > 0", true},
                 {"i64", "x * 5 + 2 > 0", false},     {"f32", "x * 0 > 1", false},
                 {"f64", "1 / x > 2", false},         {"i8", "x * x > 2", false}};
    for (size_t k = 0; k < GC_LENGTH(cases); k++) {
        trial t;
        ck_assert(open_trial(&t, cases[k].type, cases[k].predicate));
        ck_assert_msg((t.plan.task.for_cpu.length == 1) == cases[k].is_solved, "%s", t.predicate);
        close_trial(&t);
    }
}
END_TEST

static void append_arithmetic(gc_buffer *text, size_t fields, int depth) {
    static const char *const constants[] = {"0",   "1",     "-1",    "3",   "-9",          "255",
                                            "513", "65535", "65537", "0.5", "137438953473"};
    static const char *const forms[][3] = {
        {"(", "+", ")"},     {"(", "-", ")"},   {"(", "*", ")"},    {"(", "*", ")"},    {"(", "+", ")"},
        {"(", "-", ")"},     {"(", "*", ")"},   {"min(", ",", ")"}, {"max(", ",", ")"}, {"(", "/", ")"},
        {"(", NULL, "**2)"}, {"(-", NULL, ")"}, {"abs(", NULL, ")"}};
    gc_error error = {0};
    if (depth == 0 || !random_below(5)) {
        if (random_below(4))
            gc_buffer_printf(text, &error, random_below(20) ? "$%zu" : "prev($%zu)",
                             1 + random_below(fields));
        else
            gc_buffer_printf(text, &error, "(%s)", PICK(constants));
        return;
    }
    const char *const *form = PICK(forms);
    for (size_t k = 0; k < 3; k++) {
        if (!form[k]) continue;
        gc_buffer_printf(text, &error, "%s", form[k]);
        if (k < 2) append_arithmetic(text, fields, depth - 1);
    }
}

// A remainder shows a result's last bits.
START_TEST(rewritten_arithmetic) {
    static const char *const types[] = {"i8",       "u8",      "i16",     "u16",    "i32",
                                        "u32",      "f32",     "f64",     "i16be",  "f16",
                                        "i8,u8,i8", "i16,u8",  "f32[2]",  "f32[4]", "f32,f64,pad[1]",
                                        "f64[3]",   "i16,f32", "u32,i32", "i8[12]", "f32[12]"};
    static const char *const tests[] = {"> 0",    "<= -1", "== 0",       "!= 1",   "< 16777215",
                                        "> 1e10", "> $1",  "== $1 * $1", "% 2 < 1"};
    seed_random(setting("TEST_SEED", 10));
    gc_buffer predicate = {0};
    gc_layout layout = {0};
    gc_error error = {0};
    for (size_t round = setting("TEST_CHAINS", 300); round > 0; round--) {
        const char *type = PICK(types);
        ASSERT_OK(gc_layout_parse(type, &layout, &error), error);
        predicate.size = 0;
        append_arithmetic(&predicate, layout.items, 1 + (int)random_below(layout.items > 8 ? 6 : 3));
        gc_buffer_printf(&predicate, &error, " %s", PICK(tests));
        gc_layout_release(&layout);
        trial t;
        if (open_trial(&t, type, (const char *)predicate.data)) {
            fill_trial(&t, random_below(6000));
            judge_trial(&t);
            check_backend(backends[_i], &t, GC_OUT_KEPT, false);
        } else {
            ck_assert_msg(strstr(t.refusal.message, "nan"), "%s: %s", t.predicate, t.refusal.message);
        }
        close_trial(&t);
    }
    gc_buffer_release(&predicate);
}
END_TEST

START_TEST(integers_become_floats_only_where_those_are_exact) {
    static const struct {
        const char *type, *predicate;
        gc_type loaded;
    } cases[] = {{"i8", "x*x*x - 9*x > 1", GC_F32}, {"u8", "x*x*x + x > 1", GC_F64},
                 {"i16", "x*x*x > x", GC_F64},      {"i32", "x*x > 1", GC_I64},
                 {"i8", "x*x & 1 == 1", GC_I64},    {"i8", "1 / (x*x) > 1", GC_I64}};
    for (size_t k = 0; k < GC_LENGTH(cases); k++) {
        trial t;
        ck_assert(open_trial(&t, cases[k].type, cases[k].predicate));
        ck_assert_msg(gc_loaded_type(t.plan.task.for_cpu.instructions) == cases[k].loaded, "%s", t.predicate);
        close_trial(&t);
    }
}
END_TEST

// A remainder by a tiny number shows all of a sum's bits, and a reciprocal the sign of a zero.
START_TEST(reductions_keep_their_order) {
    static const size_t lengths[] = {9,   24,  25,   48,   49,    97,    200,  385,
                                     512, 513, 1024, 1025, 16384, 16385, 40001};
    static const char *const predicates[] = {"sum(x) % 1e-30 < 5e-31", "norm(x) % 1e-30 < 5e-31",
                                             "sum((x - x[0])**2) % 1e-30 < 5e-31", "1 / max(x[1:] * 0) > 0",
                                             "1 / min(x * 0) > 0"};
    seed_random(11);
    for (size_t length = 0; length < GC_LENGTH(lengths); length++)
        for (size_t predicate = 0; predicate < GC_LENGTH(predicates); predicate++) {
            const gc_type item = random_below(2) ? GC_F32 : GC_F64;
            const size_t width = gc_type_width(item);
            char type[32];
            snprintf(type, sizeof type, "%s[%zu]", gc_type_name(item), lengths[length]);
            trial t;
            ck_assert(open_trial(&t, type, predicates[predicate]));
            fill_trial(&t, 5 + 20000 / lengths[length]);
            for (size_t k = 0; k < t.count * lengths[length]; k++)
                gc_store_bits(t.elements + k * width,
                              gc_bits_of(item, ldexp((double)(int64_t)random_bits(), -(int)random_below(40))),
                              width, false);
            judge_trial(&t);
            check_backend(backends[_i], &t, (gc_output_kind)random_below(NO_OUTPUT), false);
            close_trial(&t);
        }
}
END_TEST

// Scratch memory that a longer batch has filled must not show through in a shorter one.
START_TEST(an_executor_can_be_used_again) {
    static const size_t counts[] = {400000, 3, 70001, 0, 1, 400000, 2049};
    seed_random(4);
    trial t;
    gc_error error = {0};
    gc_buffer got = {0}, expected = {0};
    ck_assert(open_trial(&t, "i16", "> 0"));
    gc_executor *executor = backends[_i]->open_executor(backends[_i], &t.plan.task, &error);
    for (size_t k = 0; k < GC_LENGTH(counts); k++) {
        fill_trial(&t, counts[k]);
        judge_trial(&t);
        ASSERT_OK(executor && gc_buffer_reset(&got, t.count * t.size, &error), error);
        gc_batch batch = trial_batch(&t);
        batch.outputs = &(gc_output_buffer){got.data, t.count};
        size_t kept;
        ASSERT_OK(executor->run(executor, &batch, &kept, &error), error);
        got.size = kept * t.size;
        expected_output(&t, GC_OUT_KEPT, &expected);
        assert_same_bytes(&got, &expected, "a reused executor");
    }
    executor->close(executor);
    gc_buffer_release(&got);
    gc_buffer_release(&expected);
    close_trial(&t);
}
END_TEST

// 2^24 + 1 is the first count that a float can't hold; the fused kernel takes several rounds over it.
START_TEST(sixteen_million_and_one) {
    seed_random(5);
    trial t;
    ck_assert(open_trial(&t, "u8", "> 100"));
    fill_trial(&t, (1 << 24) + 1);
    t.elements[t.count - 1] = 200;
    judge_trial(&t);
    check_backend(backends[_i], &t, GC_OUT_KEPT, false);
    close_trial(&t);
}
END_TEST

Suite *kernel_suite(gc_kernel kernel) {
    const TTest *const tests[] = {
        every_type_and_comparison,     sizes_round_every_boundary, every_output_of_scalars_and_records,
        an_executor_can_be_used_again, sixteen_million_and_one,    scaled_and_shifted_fields};
    Suite *suite = suite_create(gc_kernel_name(kernel));
    TCase *tcase = tcase_create("kernel");
    for (size_t k = 0; k < sizeof tests / sizeof(const TTest *); k++)
        tcase_add_loop_test(tcase, tests[k], (int)kernel, (int)kernel + 1);
    if (!gc_kernel_is_on_gpu(kernel)) {
        tcase_add_loop_test(tcase, rewritten_arithmetic, (int)kernel, (int)kernel + 1);
        tcase_add_loop_test(tcase, reductions_keep_their_order, (int)kernel, (int)kernel + 1);
    }
    if (kernel == GC_SCALAR) {
        tcase_add_test(tcase, only_monotonic_chains_are_solved);
        tcase_add_test(tcase, integers_become_floats_only_where_those_are_exact);
    }
    suite_add_tcase(suite, tcase);
    return suite;
}
