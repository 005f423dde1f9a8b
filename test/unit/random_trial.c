// Random predicates on random layouts, with every operation and edge value of a constant.
#include "random_trial.h"

#include "pred/compile.h"

static gc_buffer type, predicate;
static gc_error unexpected;
static size_t field_count;
static bool may_use_libm, is_in_prev, is_in_solved_test, is_complex;
static size_t vector_items; // of the fields v and w; 0 if there are none

// The reduction that is being drawn; `items` is 0 outside one.
static struct {
    size_t items;
    bool has_vector;
} body;

#define SAY(buffer, ...) gc_buffer_printf(&(buffer), &unexpected, __VA_ARGS__)

static void random_field_type(void) {
    const char *name = random_below(20) ? gc_type_name(random_scalar_type()) : "bool";
    SAY(type, "%s%s", name, random_below(4) ? "" : "be");
}

// Long vectors only where there are few elements, which keeps a trial quick.
static void random_vectors(size_t count) {
    const size_t most = count > 5000 ? 12 : count > 200 || random_below(8) ? 40 : 1100;
    vector_items = random_below(3) ? 0 : 2 + random_below(most);
    for (const char *name = "vw"; vector_items && *name; name++) {
        SAY(type, ",%c:", *name);
        random_field_type();
        SAY(type, "[%zu]", vector_items);
    }
}

static void random_layout(size_t count) {
    type.size = 0;
    field_count = random_below(2) ? 1 : 2 + random_below(3);
    static const char *const complex_types[] = {"c64", "c128be", "ci8", "cu8", "ci16"};
    is_complex = field_count > 2 && !random_below(3);
    if (is_complex) SAY(type, "z:%s", PICK(complex_types));
    for (size_t k = is_complex ? 2 : 0; k < field_count; k++) {
        SAY(type, "%s", k ? "," : "");
        random_field_type();
        if (!random_below(6)) SAY(type, ",pad[%zu]", 1 + random_below(9));
    }
    random_vectors(count);
}

static void random_constant(void) {
    static const char *const constants[] = {"0",
                                            "1",
                                            "0x2",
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
    SAY(predicate, "%s", PICK(constants));
}

static void random_condition(int depth);
static void random_operand(int depth);

static void random_position_or_previous(int depth) {
    if (!random_below(6)) {
        SAY(predicate, "random(%zu)", random_below(3));
        return;
    }
    if (is_in_prev || body.items || !random_below(3)) {
        SAY(predicate, "(%s - %zu)", random_below(2) ? "i" : "index()", random_below(4));
        return;
    }
    is_in_prev = true;
    SAY(predicate, "prev(");
    random_operand(depth ? depth - 1 : 0);
    SAY(predicate, ")");
    is_in_prev = false;
}

static void random_power_or_function(int depth) {
    static const char *const forms[][2] = {{"(", NULL},      {"log(", NULL},  {"log2(", NULL},
                                           {"log10(", NULL}, {"exp(", NULL},  {"sigmoid(", NULL},
                                           {"hypot(", ","},  {"atan2(", ","}, {"(", "**"}};
    const size_t form = may_use_libm ? random_below(GC_LENGTH(forms)) : 0;
    SAY(predicate, "%s", forms[form][0]);
    random_operand(depth - 1);
    if (forms[form][1]) {
        SAY(predicate, "%s", forms[form][1]);
        random_operand(depth - 1);
    }
    SAY(predicate, "%s)", form == 0 ? "** 2" : "");
}

// Enough of them for a lookup.
static void many_random_items(void) {
    for (size_t left = 17 + random_below(30); left > 0; left--) {
        SAY(predicate, ", ");
        if (random_below(3))
            SAY(predicate, "%d", (int)random_below(200) - 100);
        else
            random_constant();
    }
}

// A short slice of $0 may span fields of different types.
static void random_vector(void) {
    const size_t start = random_below(vector_items - body.items + 1);
    const char *name = body.items <= 12 && !random_below(5) ? "$0" : random_below(3) ? "v" : "w";
    SAY(predicate, "%s", name);
    if (body.items < vector_items || *name == '$') SAY(predicate, "[%zu:%zu]", start, start + body.items);
    body.has_vector = true;
}

static void random_reduction(int depth) {
    static const char *const names[] = {"any", "all", "sum", "mean", "norm", "min", "max"};
    const size_t kind = random_below(GC_LENGTH(names));
    SAY(predicate, "%s(", names[kind]);
    body.items = random_below(2) ? vector_items : 1 + random_below(vector_items);
    body.has_vector = false;
    for (const size_t start = predicate.size; !body.has_vector;) {
        predicate.size = start;
        (kind < 2 || !random_below(4) ? random_condition : random_operand)(depth ? (int)random_below(2) : 0);
    }
    body.items = 0;
    SAY(predicate, ")");
}

static void random_operand(int depth) {
    static const char *const infixes[] = {"+", "-", "*", "/", "%", "&", "|", "^", "<<", ">>"};
    static const char *const prefixes[] = {"-", "~", "abs", "sqrt", "floor", "ceil"};
    if (vector_items && !random_below(3)) {
        if (body.items)
            random_vector();
        else
            random_reduction(depth);
        return;
    }
    switch (random_below(depth ? 13 : 6)) {
    case 0:
    case 1: random_constant(); break;
    case 2: random_position_or_previous(depth); break;
    case 3: SAY(predicate, is_complex ? "abs(z)" : "$1"); break;
    case 4:
    case 5: SAY(predicate, "$%zu", 1 + random_below(field_count)); break;
    case 6:
    case 7:
        SAY(predicate, "%s(", PICK(prefixes));
        random_operand(depth - 1);
        SAY(predicate, ")");
        break;
    case 8: random_condition(depth - 1); break;
    case 9: random_power_or_function(depth); break;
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

// These are solved for their argument, and so run on a GPU too, unless one holds another.
static void random_solved_test(int depth) {
    static const char *const functions[] = {"sigmoid", "exp", "log", "-log2", "3 * log10"};
    static const char *const orders[] = {"<", "<=", ">", ">="};
    if (!random_below(3)) SAY(predicate, "-1 %s ", PICK(orders));
    SAY(predicate, "%s(", PICK(functions));
    is_in_solved_test = true;
    random_operand(depth);
    is_in_solved_test = false;
    SAY(predicate, ") %s ", PICK(orders));
    random_constant();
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
    } else if (kind == 2 && !is_in_solved_test && !random_below(2)) {
        random_solved_test(depth);
    } else if (kind == 0) {
        SAY(predicate, "%s(", PICK(tests));
        random_operand(depth);
        SAY(predicate, ")");
    } else {
        random_operand(depth);
        if (kind == 1) SAY(predicate, " %sin (0", random_below(2) ? "not " : "");
        if (kind == 1 && random_below(2)) many_random_items();
        for (size_t links = 1 + !random_below(4); links > 0; links--) {
            SAY(predicate, " %s ", kind == 1 ? "," : PICK(comparisons));
            random_operand(random_below(2) ? depth : 0);
        }
        if (kind == 1) SAY(predicate, ")");
    }
    SAY(predicate, ")");
}

// Predicates that put a bit operator on a float, or compare with a constant that comes to NaN, are refused,
// and drawn again.
static void open_drawn_trial(trial *t, size_t count) {
    for (;; close_trial(t)) {
        random_layout(count);
        predicate.size = 0;
        random_condition((int)random_below(4));
        if (open_trial(t, (const char *)type.data, (const char *)predicate.data)) break;
        ck_assert_msg(strstr(t->refusal.message, "bit operators") ||
                          strstr(t->refusal.message, "act on bits") || strstr(t->refusal.message, "with nan"),
                      "%s: %s", t->predicate, t->refusal.message);
    }
    t->invert = !random_below(4);
    fill_trial(t, count);
}

void open_random_trial(trial *t, size_t count) {
    may_use_libm = false;
    open_drawn_trial(t, count);
    if (!gc_program_check_for_gpu(&t->plan.task.program, &unexpected) ||
        !gc_program_check_for_gpu(&t->plan.task.fixed_shape, &unexpected))
        ck_abort_msg("%s: %s", t->predicate, unexpected.message);
}

void open_random_cpu_trial(trial *t, size_t count) {
    may_use_libm = true;
    open_drawn_trial(t, count);
}

void release_random_trials(void) {
    gc_buffer_release(&type);
    gc_buffer_release(&predicate);
}
