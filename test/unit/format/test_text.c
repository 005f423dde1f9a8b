// The SIMD text path, in small chunks on several threads, against the plain path in one chunk.
#include "../support.h"

#include <stdio.h>

static gc_buffer text;
static gc_error unexpected;

#define SAY(...) gc_buffer_printf(&text, &unexpected, __VA_ARGS__)

static const char *without_file_name(const gc_error *error) {
    return error->code == GC_OK ? "" : error->message + strcspn(error->message, ":");
}

// Returns whether the text was accepted.
static bool assert_paths_agree(gc_config config, const char *predicate) {
    gc_buffer plain = {0}, quick = {0};
    gc_error plain_error, quick_error;
    config.predicates = (gc_predicates){&predicate, 1};
    config.preference = GC_USE_KERNEL;
    config.kernel = GC_SCALAR;
    const bool ok = run_job(config, text.data, text.size, &plain, &plain_error);
    config.preference = GC_USE_CPU;
    config.threads = 1 + random_below(3);
    config.chunk_size = 1 + random_below(text.size / 2 + 1);
    run_job(config, text.data, text.size, &quick, &quick_error);
    ck_assert_msg(strcmp(without_file_name(&quick_error), without_file_name(&plain_error)) == 0,
                  "'%s' for '%s', chunks of %zu: %s", quick_error.message, plain_error.message,
                  config.chunk_size, gc_show_string((char *)text.data).text);
    assert_same_bytes(&quick, &plain, (char *)text.data);
    gc_buffer_release(&plain);
    gc_buffer_release(&quick);
    return ok;
}

START_TEST(numbers_crowded_round_the_constant) {
    static const char *const constants[] = {
        "0", "0.37", "5.1", "-2.5e-7", "1e22", "3e-30", "123456789012345", "9007199254740993", "0.1", "1e15"};
    static const char *const comparisons[] = {"<", "<=", ">", ">=", "==", "!="};
    static const char *const styles[] = {"%.*Le\n", "%.*Lf\n", "%.*Lg\n", "%.*LE\r\n"};
    seed_random(10);
    for (int round = 0; round < 300; round++) {
        const char *constant = PICK(constants);
        long double centre;
        sscanf(constant, "%Lg", &centre); // NOLINT(cert-err34-c)
        text.size = 0;
        for (int k = 0; k < 300; k++) {
            const long double step = ldexpl((long double)random_below(2001) - 1000, -(int)random_below(75));
            SAY(PICK(styles), (int)random_below(24), centre == 0 ? step : centre * (1 + step));
        }
        char predicate[64];
        snprintf(predicate, sizeof predicate, "%s %s %s", round % 2 ? "x" : "$1", PICK(comparisons),
                 constant);
        ck_assert(assert_paths_agree(GC_DEFAULT_CONFIG, predicate));
    }
    gc_buffer_release(&text);
}
END_TEST

START_TEST(untidy_and_malformed_text) {
    static const char *const numbers[] = {"1",  "-2.5", "30",    "0",   "7e1", ".5",   "4.", "+3",
                                          "NA", "#N/A", "\"6\"", " 8 ", "inf", "0x10", "-0"};
    static const char *const oddities[] = {"",   "-",  ".",        "1e",    "1e+",      "1.2.3", "--1", "1-2",
                                           "1x", "e5", "1e5e",     "1e1.5", "\"a\nb\"", "\"",    "5\"", "#",
                                           "[",  "]",  "\xC3\xA9", "\t",    "1,5",      "\r",    "\"\""};
    static const char *const separators[] = {",", ";", "\t", " ", "  "}, *const line_ends[] = {
                                                                             "\n", "\n",   "\r\n",
                                                                             "\r", "\n\n", "\n# a \"note\n"};
    static const char *const predicates[] = {"> 2", "x != prev", "$1 > 2", "$3 > $1 or i == 2", "b < 5"};
    seed_random(11);
    int accepted = 0, rounds = (int)setting("TEST_TEXTS", 3000);
    for (int round = 0; round < rounds; round++) {
        const char *separator = PICK(separators), *predicate = PICK(predicates);
        text.size = 0;
        if (*predicate == 'b') SAY("a%sb%sc\n", separator, separator);
        for (size_t field = 1, fields = 3 + 3 * random_below(12); field <= fields; field++)
            SAY("%s%s", random_below(30) ? PICK(numbers) : PICK(oddities),
                field % 3                           ? separator
                : field < fields || random_below(2) ? PICK(line_ends)
                                                    : "");
        gc_config config = GC_DEFAULT_CONFIG;
        config.input.format = format_named("text");
        config.emit = random_below(3) ? GC_EMIT_VALUES : GC_EMIT_INDEX;
        accepted += assert_paths_agree(config, predicate);
    }
    ck_assert_msg(accepted > rounds / 4 && accepted < rounds * 9 / 10,
                  "%d accepted: both outcomes should be common", accepted);
    gc_buffer_release(&text);
}
END_TEST

// Fields, quotes and runs of blanks start and end at every place in the splitter's 64-byte steps.
START_TEST(long_rows) {
    static const char *const labels[] = {"a",      "\"\"", "\"a, \tb\"", "\"\"\"a\"\",\"",
                                         "\"a\"b", "a\"b", "\"a\nb\"",   "\"a\"b\"c"};
    static const char separators[] = ",\t ";
    seed_random(12);
    for (int round = 0; round < 600; round++) {
        const char separator = separators[round % 3];
        const size_t pairs = 1 + random_below(20), widest = round % 2 ? 8 : 150;
        const size_t label_kinds = 1 + random_below(sizeof labels / sizeof *labels);
        text.size = 0;
        for (size_t pair = 1; pair <= 20 * pairs; pair++) {
            const char *quote = label_kinds > 1 && random_below(2) ? "\"" : "";
            SAY("%s%*.*f%*s%s%c", quote, (int)random_below(widest), (int)random_below(20),
                (double)random_below(200) / 7 - 14, (int)random_below(3), "", quote, separator);
            SAY("%s%c", labels[random_below(label_kinds)], pair % pairs ? separator : '\n');
        }
        char predicate[64];
        snprintf(predicate, sizeof predicate, "$%d > $%d - 1", 1 + 2 * (int)random_below(pairs),
                 1 + 2 * (int)random_below(pairs));
        gc_config config = GC_DEFAULT_CONFIG;
        config.input.text.delimiter = separator;
        ck_assert(assert_paths_agree(config, predicate));
    }
    gc_buffer_release(&text);
}
END_TEST

Suite *text_suite(void) {
    Suite *suite = suite_create("text");
    TCase *tcase = tcase_create("text");
    tcase_add_test(tcase, numbers_crowded_round_the_constant);
    tcase_add_test(tcase, untidy_and_malformed_text);
    tcase_add_test(tcase, long_rows);
    suite_add_tcase(suite, tcase);
    return suite;
}
