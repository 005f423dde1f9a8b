// Random predicates on random layouts, with every operation and edge value of a constant.
#include "support.h"

static gc_buffer type, predicate;
static gc_error unexpected;
static size_t field_count;

#define SAY(buffer, ...) gc_buffer_printf(&(buffer), &unexpected, __VA_ARGS__)

static void random_layout(void) {
    type.size = 0;
    field_count = random_below(2) ? 1 : 2 + random_below(3);
    for (size_t k = 0; k < field_count; k++) {
        const char *name = random_below(20) ? gc_type_name(random_scalar_type()) : "bool";
        SAY(type, "%s%s%s", k ? "," : "", name, random_below(4) ? "" : "be");
        if (!random_below(6)) SAY(type, ",pad[%zu]", 1 + random_below(9));
    }
}

static void random_condition(int depth);

static void random_operand(int depth) {
    static const char *const constants[] = {"0",
                                            "1",
                                            "2",
                                            "3",
                                            "-1",
                                            "-3",
                                            "7",
                                            "63",
                                            "64",
                                            "0xFF",
                                            "0x8000",
                                            "-32768",
                                            "4294967296",
                                            "0x7FFFFFFFFFFFFFFF",
                                            "0xFFFFFFFFFFFFFFFF",
                                            "-9223372036854775808",
                                            "0.1",
                                            "2.5",
                                            "-0.0",
                                            "1e-40",
                                            "1e-60",
                                            "1e39",
                                            "inf",
                                            "nan",
                                            "true"};
    static const char *const infixes[] = {"+", "-", "*", "/", "%", "&", "|", "^", "<<", ">>"};
    static const char *const prefixes[] = {"-", "~", "abs", "sqrt", "floor", "ceil"};
    switch (random_below(depth ? 12 : 6)) {
    case 0:
    case 1: SAY(predicate, "%s", PICK(constants)); break;
    case 2:
        SAY(predicate, random_below(3) ? "prev($%zu)" : "(i - %zu)", 1 + random_below(field_count));
        break;
    case 3:
    case 4:
    case 5: SAY(predicate, "$%zu", 1 + random_below(field_count)); break;
    case 6:
    case 7:
        SAY(predicate, "%s(", PICK(prefixes));
        random_operand(depth - 1);
        SAY(predicate, ")");
        break;
    case 8: random_condition(depth - 1); break;
    default: {
        const bool is_call = !random_below(6);
        SAY(predicate, "%s(", !is_call ? "" : random_below(2) ? "min" : "max");
        random_operand(depth - 1);
        SAY(predicate, " %s ", is_call ? "," : PICK(infixes));
        random_operand(depth - 1);
        SAY(predicate, ")");
    }
    }
}

static void random_condition(int depth) {
    static const char *const comparisons[] = {"<", "<=", ">", ">=", "==", "!="};
    static const char *const tests[] = {"isnan", "isinf", "isfinite", "not "};
    static const char *const joins[] = {"and", "or", "&", "|", "^"};
    const size_t kind = random_below(depth ? 9 : 6);
    SAY(predicate, "(");
    if (kind >= 6) {
        random_condition(depth - 1);
        SAY(predicate, " %s ", PICK(joins));
        random_condition(depth - 1);
    } else if (kind == 0) {
        SAY(predicate, "%s(", PICK(tests));
        random_operand(depth);
        SAY(predicate, ")");
    } else {
        random_operand(depth);
        if (kind == 1) SAY(predicate, " %sin (0", random_below(2) ? "not " : "");
        for (size_t links = 1 + !random_below(4); links > 0; links--) {
            SAY(predicate, " %s ", kind == 1 ? "," : PICK(comparisons));
            random_operand(random_below(2) ? depth : 0);
        }
        if (kind == 1) SAY(predicate, ")");
    }
    SAY(predicate, ")");
}

// Predicates that put a bit operator on a float are refused, and drawn again.
void open_random_trial(trial *t, size_t count) {
    for (;; close_trial(t)) {
        random_layout();
        predicate.size = 0;
        random_condition((int)random_below(4));
        if (open_trial(t, (const char *)type.data, (const char *)predicate.data)) break;
        ck_assert_msg(strstr(t->refusal.message, "bit operators") ||
                          strstr(t->refusal.message, "act on bits"),
                      "%s: %s", t->predicate, t->refusal.message);
    }
    t->invert = !random_below(4);
    fill_trial(t, count);
}

void release_random_trials(void) {
    gc_buffer_release(&type);
    gc_buffer_release(&predicate);
}
