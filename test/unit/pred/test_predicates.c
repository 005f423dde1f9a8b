// The language's rules, as known answers; and which predicates become one range test.
#include "../support.h"

#include "gcompact.h"
#include "pred/fold.h"
#include "pred/reference.h"
#include "pred/table.h"

static const struct { // NOLINT(clang-analyzer-optin.performance.Padding): in the order that reads best
    const char *type;
    long double value;
    const char *truth;
} truths[] = {
    {"f32", 0.1F, "x == 0.1 and x * 2 == 0.2 and -x == -0.1 and min(x, 1) == 0.1"},
    {"f32", 0x1p64F, "x == 0xFFFFFFFFFFFFFFFF and x > 0x7FFFFFFFFFFFFFFF"},
    {"f16", 65504, "x < 1e6 and x * 2 == 131008 and x < 65520"},
    {"f32", 0, "x < 1e-60 and x > -1e-60 and x == -0.0 and x < 1e-999"},
    {"f64", INFINITY, "x > 1e999 and isinf and not isfinite and isnan(x - x)"},
    {"f64", NAN,
     "x != x and not (x < 0 or x >= 0) and x and isnan(min(x, 1)) and isnan(max(1, x)) and x not in (nan)"},
    {"u8", 200,
     "x > -3 and x * 2 == 400 and x - 300 == -100 and ~x == -201 and x != 200.5 and x / 400 == 0.5"},
    {"i16", -32768,
     "abs(x) == 32768 and x % 7 == 6 and x % -7 == -1 and x % 0 == 0 and x >> 64 == -1 and x << -1 == 0"},
    {"i64", -0x1p63L, "x % -1 == 0 and -x == x and x == -9223372036854775808 and x - 1 > 0"},
    {"i64", 0x1p53L + 1,
     "x > 9007199254740992.0 and x == 9007199254740993.0 and x + 0.0 == 9007199254740992"},
    {"u64", 0x1p64L - 1,
     "x + 1 == 0 and x > -1 and x >= 1 << 63 and x < 1.8446744073709552e19 and x > i - 1"},
    {"f64", -7.5, "x % 2 == 0.5 and x % -2 == -1.5 and floor == -8 and ceil == -7 and isnan(sqrt)"},
    {"i32", 5, "isnan(prev) and x != prev and not (prev * 0 == 0) and not isfinite(prev + 1)"},
    {"i32", 5,
     "1 + 2 * 3 == 7 and 1 << 2 + 1 == 8 and 1 | 0x2 ^ 3 & 4 == 3 and (x > 0) + (x > 1) == 2 and 4 < x <= 5 "
     "= "
     "x"},
};

START_TEST(known_answers) {
    trial t;
    ck_assert(open_trial(&t, truths[_i].type, truths[_i].truth));
    fill_trial(&t, 1);
    gc_store_bits(t.elements, gc_bits_of(gc_layout_item(&t.layout, 0).type, truths[_i].value), t.size, false);
    judge_trial(&t);
    ck_assert_msg(t.selected.data[0], "%s", t.predicate);
    check_backend(backends[GC_SCALAR], &t, GC_OUT_MASK, false);
    close_trial(&t);
}
END_TEST

static const char *const lone_ranges[][2] = {
    {"f32", ">0 and <5"},     {"i32", "not (x < 0 or x > 5)"}, {"f16", "isfinite"}, {"f64", "abs < 3"},
    {"u32", "x & 0xFF == 3"}, {"i8", "in (1, 2, 3)"},          {"i16", "x > 2 * 8"}};

START_TEST(comparisons_with_constants_stay_on_the_range_kernels) {
    trial t;
    ck_assert(open_trial(&t, lone_ranges[_i][0], lone_ranges[_i][1]));
    ck_assert_msg(gc_task_lone_test(&t.plan.task), "%s", t.predicate);
    close_trial(&t);
}
END_TEST

// The reference sees a tree whose constants are folded already, so the folder is judged by itself.
START_TEST(constants_fold_as_the_reference_computes) {
    static const gc_type domains[] = {GC_I64, GC_U64, GC_F32, GC_F64};
    static const gc_op on_any[] = {GC_NEGATE, GC_ABS,       GC_FLOOR, GC_CEIL,     GC_IS_NAN,
                                   GC_IS_INF, GC_IS_FINITE, GC_ADD,   GC_SUBTRACT, GC_MULTIPLY,
                                   GC_MODULO, GC_MIN,       GC_MAX},
                       on_floats[] = {GC_SQRT, GC_DIVIDE},
                       on_f64[] = {GC_SQRT, GC_DIVIDE, GC_LOG,   GC_LOG2, GC_LOG10,
                                   GC_EXP,  GC_POWER,  GC_HYPOT, GC_ATAN2},
                       on_integers[] = {GC_COMPLEMENT, GC_BIT_AND,    GC_BIT_OR,
                                        GC_BIT_XOR,    GC_SHIFT_LEFT, GC_SHIFT_RIGHT},
                       comparisons[] = {GC_LESS,      GC_LESS_EQUAL, GC_EQUAL,
                                        GC_NOT_EQUAL, GC_GREATER,    GC_GREATER_EQUAL};
    seed_random(13);
    for (int round = 0; round < 100000; round++) {
        const gc_type domain = PICK(domains);
        const gc_op op = random_below(3)    ? PICK(on_any)
                         : domain == GC_F64 ? PICK(on_f64)
                         : domain == GC_F32 ? PICK(on_floats)
                                            : PICK(on_integers),
                    comparison = PICK(comparisons);
        const long double a = gc_value_of(domain,
                                          random_value(domain) & gc_range_ones(gc_type_width(domain))),
                          b = gc_value_of(domain,
                                          random_value(domain) & gc_range_ones(gc_type_width(domain)));
        const long double folded = gc_fold(op, domain, a, b), expected = gc_reference_apply(op, domain, a, b);
        if (isnan(expected) ? !isnan(folded) : folded != expected || !signbit(folded) != !signbit(expected))
            ck_abort_msg("operation %d in %s on %Lg and %Lg: %Lg for %Lg", op, gc_type_name(domain), a, b,
                         folded, expected);
        if (gc_fold_comparison(comparison, a, b) != gc_reference_apply(comparison, GC_NUMBER, a, b))
            ck_abort_msg("comparison %d of %Lg and %Lg", comparison, a, b);
    }
}
END_TEST

// Some lists repeat keys, and some hold the seed of the first attempt.
START_TEST(a_table_holds_its_keys_and_no_others) {
    enum { MOST_KEYS = 600 };
    uint64_t keys[MOST_KEYS];
    gc_buffer tables = {0};
    gc_error error = {0};
    seed_random(14);
    for (int round = 0; round < 3000; round++, tables.size = 0) {
        const size_t count = random_below(round % 2 ? 20 : MOST_KEYS);
        const uint64_t first_seed = gc_table_hash(1, 0), parity = first_seed & 1;
        for (size_t k = 0; k < count; k++)
            keys[k] = round % 3 ? random_bits() << 1 | parity : first_seed + 2 * random_below(count);
        size_t start;
        ASSERT_OK(gc_table_append(&tables, keys, count, &start, &error), error);
        const uint64_t *table = GC_ITEMS(tables, uint64_t) + start;
        for (size_t k = 0; k < count; k++)
            if (!gc_table_contains(table, keys[k]) || gc_table_contains(table, keys[k] ^ 1))
                ck_abort_msg("key %zu of %zu, in round %d", k, count, round);
        ck_assert(round % 3 == 0 || !gc_table_contains(table, table[GC_TABLE_SEED]));
    }
    gc_buffer_release(&tables);
}
END_TEST

// Each is true of the first and last of (3, 4), (1, 1) and (0, -9), or else refused in these words.
static const struct {
    const char *name, *predicate;
    bool on_gpu;
    const char *refusal;
} library_cases[] = {
    {NULL, "abs >= 5"},
    {"z", "abs(z) >= 5 and abs(x) == abs"},
    {"z", "log10(hypot(z.re, z.im)) > 0.5 and atan2(z.im, z.re) ** 3 != 0"},
    {"z", "abs(z) in sizes and not prev(abs(z) in sizes) and index() < 3"},
    {"z", "z > 1", false, "abs(z)"},
    {"z", "z.re in @sizes", false, "give it as a parameter"},
    {"z", "z.re == 'a'", false, "binary"},
    {"z", "exp(z.re) > z.im", true, "exp runs only on the CPU"},
    {"z", "z.re ** 3 > 1", true, "host memory"},
};

START_TEST(the_library_has_the_same_language) {
    const int16_t samples[][2] = {{3, 4}, {1, 1}, {0, -9}};
    const double sizes[] = {9, 2.5, 5};
    uint8_t mask[3];
    const gcompact_options options = {.struct_size = sizeof options, .on_gpu = library_cases[_i].on_gpu};
    const gcompact_batch batch = {.struct_size = sizeof batch,
                                  .count = 3,
                                  .arrays = (const void *[]){samples},
                                  .outputs = (void *[]){mask},
                                  .capacities = (size_t[]){3}};
    gcompact_plan *plan;
    gcompact_error error;
    ASSERT_OK(!gcompact_plan_new(&plan, &error) &&
                  !gcompact_add_array(plan, library_cases[_i].name, "ci16", &error) &&
                  !gcompact_add_output(plan, GCOMPACT_OUTPUT_MASK, 0, &error) &&
                  !gcompact_set_list(plan, "sizes", "f64", sizes, 3, &error),
              error);
    const gcompact_status status = gcompact_compile(plan, library_cases[_i].predicate, &options, &error);
    if (library_cases[_i].refusal) {
        ck_assert_int_eq(status, GCOMPACT_BAD_PREDICATE);
        ASSERT_OK(strstr(error.message, library_cases[_i].refusal), error);
    } else {
        ASSERT_OK(!status && !gcompact_run(plan, &batch, &(size_t){0}, &error), error);
        ck_assert_mem_eq(mask, "\1\0\1", 3);
    }
    gcompact_plan_free(plan);
}
END_TEST

Suite *predicate_suite(void) {
    Suite *suite = suite_create("predicates");
    TCase *tcase = tcase_create("predicates");
    tcase_add_loop_test(tcase, known_answers, 0, GC_LENGTH(truths));
    tcase_add_loop_test(tcase, comparisons_with_constants_stay_on_the_range_kernels, 0,
                        GC_LENGTH(lone_ranges));
    tcase_add_test(tcase, constants_fold_as_the_reference_computes);
    tcase_add_test(tcase, a_table_holds_its_keys_and_no_others);
    tcase_add_loop_test(tcase, the_library_has_the_same_language, 0, GC_LENGTH(library_cases));
    suite_add_tcase(suite, tcase);
    return suite;
}
