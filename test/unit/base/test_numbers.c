#include "../support.h"

#include "base/number.h"

START_TEST(spellings) {
    static const struct {
        const char *text;
        double value;
    } good[] = {{"-1", -1},
                {"+2.", 2},
                {".5", 0.5},
                {"1e-9", 1e-9},
                {"2.5D+02", 250},
                {"007", 7},
                {"0x1F", 31},
                {"-0X1d", -29},
                {"INF", INFINITY},
                {"-Infinity", -INFINITY},
                {"-1.#INF00", -INFINITY},
                {"1.#INF00e+000", INFINITY},
                {"-nan(ind)", NAN},
                {"1.#QNAN0", NAN},
                {"\u22122.5e\u22121", -0.25},
                {"\u22120x1d", -29},
                {"\u22121e999", -INFINITY},
                {"1e999999", INFINITY},
                {"7e-450", 0},
                {"3e-315", 3e-315},
                {"-0", -0.0},
                {"18446744073709551616", 0x1p64},
                {"0x10000000000000000", 0x1p64},
                {"5.099999999999999645", 5.1}};
    static const char *const bad[] = {
        "",      "-",   ".",        "e5",      "1e",       "1e+",   "0x",     "0x1.8",  "1_000",
        "1,5",   "--1", "4.25-112", "1f",      "infinit",  "nan(1", "nan(-)", "2.#INF", "1.#INF1",
        "1#INF", "1.#", "\u2212",   "1\u2212", "\u2212-1", "1 2",   ".nan"};
    gc_number number;
    for (size_t k = 0; k < GC_LENGTH(good); k++) {
        ck_assert_msg(gc_number_parse(good[k].text, strlen(good[k].text), '.', &number), "%s", good[k].text);
        ck_assert_uint_eq(gc_bits_of(GC_F64, number.value), gc_bits_of(GC_F64, good[k].value));
    }
    for (size_t k = 0; k < GC_LENGTH(bad); k++)
        ck_assert_msg(!gc_number_parse(bad[k], strlen(bad[k]), '.', &number), "%s", bad[k]);
}
END_TEST

static void assert_round_trip(gc_type type, uint64_t bits) {
    char text[GC_MAX_FORMATTED + 1] = {0};
    const size_t length = (size_t)(gc_number_format(text, type, bits) - text);
    gc_number number;
    uint64_t back;
    if (!gc_number_parse(text, length, '.', &number) ||
        !gc_number_as(type, &number, text, length, '.', &back) ||
        (back != bits && !isnan(gc_value_of(type, bits))))
        ck_abort_msg("%s %zx as %s", gc_type_name(type), bits, text);
}

START_TEST(every_type_survives_text) {
    seed_random(9);
    static const gc_type types[] = GC_SCALAR_TYPES;
    for (const gc_type *type = types; type < types + GC_LENGTH(types); type++)
        for (uint64_t k = 0; k < 65536; k++)
            assert_round_trip(*type, (gc_type_width(*type) <= 2 ? k : random_bits()) &
                                         gc_range_ones(gc_type_width(*type)));
    assert_round_trip(GC_F32,
                      gc_f32_bits(7.038531e-26F)); // rounding this through a double gives its neighbour
}
END_TEST

Suite *number_suite(void) {
    Suite *suite = suite_create("numbers");
    TCase *tcase = tcase_create("numbers");
    tcase_add_test(tcase, spellings);
    tcase_add_test(tcase, every_type_survives_text);
    suite_add_tcase(suite, tcase);
    return suite;
}
