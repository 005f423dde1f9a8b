// Lowers nodes to steps, choosing a range test wherever one will do. Steps that end up unused cost nothing:
// the scheduler leaves them out.
#include "pred/compile.h"

#include "base/bits.h"
#include "pred/keys.h"
#include "pred/monotonic.h"
#include "pred/range.h"
#include "pred/schedule.h"
#include "pred/syntax/symbols.h"

#include <stdlib.h>

typedef uint32_t step_id;

typedef struct {
    const gc_tree *tree;
    const gc_location *locations;
    gc_compile_mode mode;
    gc_buffer steps;
    step_id *lowered; // for each node
    gc_error *error;
} compiler;

static step_id add(compiler *c, gc_instruction instruction, step_id left, step_id right) {
    const gc_step step = {instruction, left, right, false};
    if (c->error->code != GC_OK || !gc_buffer_append(&c->steps, &step, sizeof step, c->error)) return 0;
    return (step_id)(GC_COUNT(c->steps, gc_step) - 1);
}

// Marks a test that has just been added, and passes it on.
static step_id variable_if(bool is_variable, compiler *c, step_id test) {
    if (c->error->code == GC_OK && is_variable) GC_ITEMS(c->steps, gc_step)[test].is_variable = true;
    return test;
}

static step_id operate(compiler *c, gc_op op, gc_type type, step_id left, step_id right) {
    return add(c, (gc_instruction){.op = (uint8_t)op, .type = (uint8_t)type}, left, right);
}

static step_id constant(compiler *c, gc_type type, long double value) {
    return add(
        c, (gc_instruction){.op = GC_CONSTANT, .type = (uint8_t)type, .constant = gc_bits_of(type, value)}, 0,
        0);
}

// `shift` reaches the residual of a text field.
static step_id access_field(compiler *c, gc_op op, const gc_node *node, uint32_t shift, gc_range range) {
    const gc_field *field = &gc_use_of(c->tree, node)->field;
    range.width = (uint8_t)gc_type_width(field->type);
    range.big_endian = field->big_endian && range.width > 1;
    const gc_location place = c->locations[node->use];
    return add(c,
               (gc_instruction){.op = (uint8_t)op,
                                .type = (uint8_t)field->type,
                                .previous = node->previous,
                                .column = place.column,
                                .offset = place.offset + shift,
                                .items = node->items,
                                .range = range},
               0, 0);
}

static bool test_same_subject(const gc_step *a, const gc_step *b) {
    const gc_instruction *first = &a->instruction, *second = &b->instruction;
    if (first->op != second->op) return false;
    if (first->op == GC_TEST) return a->left == b->left;
    return first->op == GC_TEST_FIELD && first->column == second->column && first->offset == second->offset &&
           first->previous == second->previous && first->items == second->items;
}

// Folds logic on tests of one field, or one value, into a single test where it can.
static step_id logic(compiler *c, gc_op op, step_id left, step_id right) {
    if (c->error->code != GC_OK || !c->steps.data) return 0;
    const gc_step a = GC_ITEMS(c->steps, gc_step)[left], b = GC_ITEMS(c->steps, gc_step)[right];
    gc_instruction merged = a.instruction;

    const bool may_merge = op != GC_XOR && c->mode == GC_MERGE_TESTS && !a.is_variable && !b.is_variable;
    if (test_same_subject(&a, &b) && (op == GC_NOT || may_merge)) {
        // `not a` is a's opposite; `a or b` is the opposite of what their opposites share.
        gc_range other = b.instruction.range;
        if (op == GC_OR) {
            merged.range = gc_range_opposite(merged.range);
            other = gc_range_opposite(other);
        }
        if (op == GC_NOT || gc_range_intersect(&merged.range, &other)) {
            if (op != GC_AND) merged.range = gc_range_opposite(merged.range);
            return variable_if(a.is_variable, c, add(c, merged, a.left, a.right));
        }
    }
    return operate(c, op, GC_BOOL, left, right);
}

static step_id negate(compiler *c, step_id flags) {
    return logic(c, GC_NOT, flags, flags);
}

static step_id value_as(compiler *c, gc_node_id id, gc_type domain) {
    const gc_node *node = gc_node_at(c->tree, id);
    if (node->op == GC_CONSTANT) return constant(c, domain, node->exact);
    step_id value = c->lowered[id];
    if (node->type == GC_BOOL) value = operate(c, GC_FROM_FLAG, GC_BOOL, value, value);
    const gc_type own = gc_widened(node->type);
    return domain == GC_F64 && own != GC_F64 ? operate(c, GC_TO_F64, own, value, value) : value;
}

static step_id test_value(compiler *c, step_id value, gc_type type, gc_range range) {
    return add(c, (gc_instruction){.op = GC_TEST, .type = (uint8_t)type, .range = range}, value, value);
}

// Tests `value op constant`, or `abs(value) op constant` for a float. Where only some bits of a field count,
// as in `abs(x)` and `x & 0xF0`, the test reads the field itself.
static step_id test(compiler *c, gc_node_id id, bool absolute, gc_op op, long double bound) {
    const gc_node *node = gc_node_at(c->tree, id);
    if (node->op == GC_ABS && gc_is_float(node->type)) return test(c, node->left, true, op, bound);

    const gc_node *field = gc_node_at(c->tree, node->left), *mask = gc_node_at(c->tree, node->right);
    if (node->op == GC_BIT_AND && field->op == GC_FIELD && field->type != GC_BOOL &&
        mask->op == GC_CONSTANT) {
        const gc_range range =
            gc_range_for_bits(field->type, gc_bits_of(GC_U64, mask->exact), node->domain, op, bound);
        return variable_if(mask->is_variable, c, access_field(c, GC_TEST_FIELD, field, 0, range));
    }
    const gc_type type = node->op == GC_FIELD ? node->type : gc_widened(node->type);
    gc_range range = gc_range_for(type, op, bound);
    if (absolute && gc_float_encoding_of(type) != GC_FNU) range.keep &= gc_range_ones(range.width) >> 1;
    return node->op == GC_FIELD ? access_field(c, GC_TEST_FIELD, node, 0, range)
                                : test_value(c, value_as(c, id, type), type, range);
}

// Until the body is scheduled, `body` is its last step.
static step_id reduce(compiler *c, gc_op combine, gc_type type, uint32_t items, step_id body) {
    return add(c,
               (gc_instruction){.op = GC_REDUCE,
                                .type = (uint8_t)type,
                                .combine = (uint8_t)combine,
                                .items = items,
                                .body = body},
               0, 0);
}

// --- A test of exp, log and the like becomes one of the argument, which needs no libm ---

enum { MOST_SOLVED_DEPTH = 32 };

static bool is_extreme(const gc_node *node) {
    const gc_op op = node->op == GC_REDUCE ? node->combine : node->op;
    return op == GC_MIN || op == GC_MAX;
}

static bool is_solvable(const gc_tree *tree, gc_node_id id, int depth) {
    const gc_node *node = gc_node_at(tree, id);
    gc_node_id operand;
    if (!node->needs_libm || depth == MOST_SOLVED_DEPTH) return !node->needs_libm;
    if (is_extreme(node))
        return is_solvable(tree, node->left, depth + 1) &&
               (node->op == GC_REDUCE || is_solvable(tree, node->right, depth + 1));
    return gc_find_monotonic_operand(tree, node, &operand) && is_solvable(tree, operand, depth + 1);
}

// A 64-bit integer is rounded on its way to the function.
static step_id test_bound(compiler *c, gc_node_id id, gc_op op, double bound) {
    const gc_node *node = gc_node_at(c->tree, id);
    const bool is_exact = gc_is_float(node->type) ||
                          (node->op == GC_FIELD && node->type != GC_BOOL && gc_type_width(node->type) < 8);
    return node->op != GC_CONSTANT && is_exact
               ? test(c, id, false, op, bound)
               : test_value(c, value_as(c, id, GC_F64), GC_F64, gc_range_for(GC_F64, op, bound));
}

static step_id test_interval(compiler *c, gc_node_id id, gc_interval passing, bool is_variable);

// Whether all of an extreme's operands, or any, lie in the interval.
static step_id test_operands(compiler *c, const gc_node *node, gc_op join, gc_interval passing,
                             bool is_variable) {
    const step_id left = test_interval(c, node->left, passing, is_variable);
    return node->op == GC_REDUCE ? reduce(c, join, GC_BOOL, node->items, left)
                                 : logic(c, join, left, test_interval(c, node->right, passing, is_variable));
}

// A maximum is in an interval if no operand is above it or NaN, and some operand reaches it.
static step_id test_extreme(compiler *c, const gc_node *node, gc_interval passing, bool is_variable) {
    const gc_interval up_to = {-INFINITY, passing.greatest, false, passing.has_greatest},
                      from = {passing.least, INFINITY, passing.has_least, false};
    const bool is_max = node->op == GC_MAX || node->combine == GC_MAX;
    const step_id all = test_operands(c, node, GC_AND, is_max ? up_to : from, is_variable);
    if (!(is_max ? passing.has_least : passing.has_greatest)) return all;
    return logic(c, GC_AND, all, test_operands(c, node, GC_OR, is_max ? from : up_to, is_variable));
}

static step_id test_interval(compiler *c, gc_node_id id, gc_interval passing, bool is_variable) {
    const gc_node *node = gc_node_at(c->tree, id);
    gc_node_id operand;
    if (node->needs_libm && is_extreme(node)) return test_extreme(c, node, passing, is_variable);
    if ((node->needs_libm || node->op == GC_SQRT) && gc_find_monotonic_operand(c->tree, node, &operand))
        return test_interval(c, operand, gc_interval_of_operand(c->tree, node, passing),
                             is_variable || gc_node_at(c->tree, node->left)->is_variable ||
                                 gc_node_at(c->tree, node->right)->is_variable);
    const step_id low = variable_if(is_variable, c, test_bound(c, id, GC_GREATER_EQUAL, passing.least));
    if (!passing.has_greatest) return low;
    const step_id high = variable_if(is_variable, c, test_bound(c, id, GC_LESS_EQUAL, passing.greatest));
    return passing.has_least ? logic(c, GC_AND, low, high) : high;
}

// --- Comparisons ---

// The GPU's code for a test of a bool field has its range built in, so a variable one tests the value.
static step_id compare_with_constant(compiler *c, gc_op op, gc_node_id id, const gc_node *bound) {
    const gc_node *node = gc_node_at(c->tree, id);
    // A norm's root is spared too.
    const bool is_worth_solving = node->needs_libm || (node->op == GC_SQRT && node->domain == GC_F64);
    if (is_worth_solving && node->type == GC_F64 && !(fabsl(bound->exact - (double)bound->exact) > 0) &&
        is_solvable(c->tree, id, 0)) {
        const step_id within =
            test_interval(c, id, gc_interval_for(op == GC_NOT_EQUAL ? GC_EQUAL : op, (double)bound->exact),
                          bound->is_variable);
        return op == GC_NOT_EQUAL ? negate(c, within) : within;
    }
    const bool is_flag = node->type == GC_BOOL;
    return variable_if(bound->is_variable, c,
                       is_flag && bound->is_variable ? test_value(c, value_as(c, id, GC_I64), GC_I64,
                                                                  gc_range_for(GC_I64, op, bound->exact))
                                                     : test(c, id, false, op, bound->exact));
}

// A text number as its double and its residual.
static void split_number(compiler *c, gc_node_id id, step_id parts[2]) {
    const gc_node *node = gc_node_at(c->tree, id);
    parts[0] = value_as(c, id, GC_F64);
    parts[1] = node->op == GC_CONSTANT ? constant(c, GC_F64, node->exact - (double)node->exact)
                                       : access_field(c, GC_FIELD, node, sizeof(double), (gc_range){0});
}

// Rounding keeps order, so the residuals matter only between equal doubles.
static step_id compare_numbers(compiler *c, gc_op op, gc_node_id left, gc_node_id right) {
    step_id a[2], b[2];
    split_number(c, left, a);
    split_number(c, right, b);
    const step_id tie = operate(c, GC_EQUAL, GC_F64, a[0], b[0]);
    const step_id by_residual = logic(c, GC_AND, tie, operate(c, op, GC_F64, a[1], b[1]));
    return op == GC_EQUAL ? by_residual
                          : logic(c, GC_OR, by_residual, operate(c, GC_LESS, GC_F64, a[0], b[0]));
}

static step_id compare_integers(compiler *c, gc_op op, gc_node_id left, gc_node_id right) {
    const gc_type left_type = gc_widened(gc_node_at(c->tree, left)->type);
    const gc_type right_type = gc_widened(gc_node_at(c->tree, right)->type);
    const step_id a = value_as(c, left, left_type), b = value_as(c, right, right_type);
    if (left_type == right_type) return operate(c, op, left_type, a, b);

    // A negative i64 is below every u64.
    const step_id as_unsigned = operate(c, op, GC_U64, a, b);
    const step_id negative = test(c, left_type == GC_I64 ? left : right, false, GC_LESS, 0);
    if (left_type == GC_I64 && op != GC_EQUAL) return logic(c, GC_OR, as_unsigned, negative);
    return logic(c, GC_AND, as_unsigned, negate(c, negative));
}

static step_id compare(compiler *c, gc_op op, gc_type domain, gc_node_id a, gc_node_id b) {
    const gc_node *left = gc_node_at(c->tree, a), *right = gc_node_at(c->tree, b);
    const bool is_text = left->type == GC_NUMBER || right->type == GC_NUMBER;
    if (right->op == GC_CONSTANT && !(is_text && gc_is_huge_integer(right->exact)))
        return compare_with_constant(c, op, a, right);
    if (op == GC_NOT_EQUAL) return negate(c, compare(c, GC_EQUAL, domain, a, b));
    if (op == GC_GREATER || op == GC_GREATER_EQUAL)
        return compare(c, op == GC_GREATER ? GC_LESS : GC_LESS_EQUAL, domain, b, a);
    if (domain == GC_NUMBER) return is_text ? compare_numbers(c, op, a, b) : compare_integers(c, op, a, b);
    const step_id left_value = value_as(c, a, domain);
    return operate(c, op, domain, left_value, value_as(c, b, domain));
}

static step_id find_in_table(compiler *c, step_id key, size_t table) {
    return add(c, (gc_instruction){.op = GC_LOOKUP, .type = GC_U64, .constant = table}, key, key);
}

// The integer that a text number's double and residual add up to, modulo 2^64. Adding 1.5 * 2^52 to a small
// whole double leaves its value in the low bits; this is done to the upper half, and then to the rest.
static step_id huge_key(compiler *c, const step_id parts[2]) {
    const long double low_bias = 0x1.8p52L, high_bias = low_bias * 0x1p32L;
    const step_id high = operate(c, GC_ADD, GC_F64, parts[0], constant(c, GC_F64, high_bias));
    step_id low = operate(c, GC_SUBTRACT, GC_F64, high, constant(c, GC_F64, high_bias));
    low = operate(c, GC_SUBTRACT, GC_F64, parts[0], low);
    low = operate(c, GC_ADD, GC_F64, low, parts[1]);
    low = operate(c, GC_ADD, GC_F64, low, constant(c, GC_F64, low_bias));
    low = operate(c, GC_SUBTRACT, GC_U64, low, constant(c, GC_F64, low_bias));
    return operate(c, GC_ADD, GC_U64, operate(c, GC_SHIFT_LEFT, GC_U64, high, constant(c, GC_U64, 32)), low);
}

static step_id look_up(compiler *c, const gc_node *node) {
    const gc_lookup *lookup = gc_lookup_of(c->tree, node);
    const gc_node_id id = node->left;
    const step_id plain = find_in_table(c, value_as(c, id, gc_key_type(gc_node_at(c->tree, id)->type)),
                                        lookup->tables[GC_PLAIN_KEYS]);
    if (!lookup->has_huge_keys) return plain;

    step_id parts[2], huge[2];
    split_number(c, id, parts);
    const step_id key = huge_key(c, parts);
    for (int negative = 0; negative < 2; negative++) {
        const step_id has_sign =
            test(c, id, false, negative ? GC_LESS_EQUAL : GC_GREATER_EQUAL, negative ? -0x1p53L : 0x1p53L);
        huge[negative] = logic(c, GC_AND, has_sign,
                               find_in_table(c, key, lookup->tables[GC_HUGE_POSITIVE_KEYS + negative]));
    }
    const step_id fits = test(c, id, true, GC_LESS_EQUAL, 0x1p64L);
    return logic(c, GC_OR, plain, logic(c, GC_AND, fits, logic(c, GC_OR, huge[0], huge[1])));
}

static step_id position(compiler *c, const gc_node *node) {
    const step_id own = operate(c, GC_INDEX, GC_I64, 0, 0);
    return node->previous ? operate(c, GC_SUBTRACT, GC_I64, own, constant(c, GC_I64, 1)) : own;
}

static step_id classify(compiler *c, const gc_node *node) {
    if (!gc_is_float(node->domain)) return constant(c, GC_BOOL, node->op == GC_IS_FINITE);
    if (node->op == GC_IS_NAN) return negate(c, test(c, node->left, true, GC_LESS_EQUAL, INFINITY));
    return test(c, node->left, true, node->op == GC_IS_INF ? GC_EQUAL : GC_LESS, INFINITY);
}

// Nothing comes before the first element, so there a test of `prev` answers as it would for NaN.
static step_id answer_for_first(compiler *c, const gc_node *node, step_id flags) {
    if (!gc_node_at(c->tree, node->left)->previous && !gc_node_at(c->tree, node->right)->previous)
        return flags;
    const step_id is_first = operate(c, GC_IS_FIRST, GC_BOOL, 0, 0);
    if (node->op == GC_NOT_EQUAL || node->op == GC_IS_NAN) return logic(c, GC_OR, flags, is_first);
    return logic(c, GC_AND, flags, negate(c, is_first));
}

static step_id lower(compiler *c, gc_node_id id) {
    const gc_node *node = gc_node_at(c->tree, id);
    if (gc_is_comparison(node->op))
        return answer_for_first(c, node, compare(c, node->op, node->domain, node->left, node->right));
    switch (node->op) {
    case GC_CONSTANT: return constant(c, node->type, node->exact);
    case GC_INDEX: return position(c, node);
    case GC_REDUCE:
        return reduce(c, node->combine, node->domain, node->items,
                      node->domain == GC_BOOL ? c->lowered[node->left]
                                              : value_as(c, node->left, node->domain));
    case GC_TO_F64: return value_as(c, node->left, GC_F64);
    case GC_FIELD:
        return node->type == GC_BOOL ? test(c, id, false, GC_NOT_EQUAL, 0)
                                     : access_field(c, GC_FIELD, node, 0, (gc_range){0});
    case GC_NOT:
    case GC_AND:
    case GC_OR:
    case GC_XOR: return logic(c, node->op, c->lowered[node->left], c->lowered[node->right]);
    case GC_LOOKUP: return answer_for_first(c, node, look_up(c, node));
    case GC_IS_NAN:
    case GC_IS_INF:
    case GC_IS_FINITE: return answer_for_first(c, node, classify(c, node));
    default: break;
    }
    const step_id left = value_as(c, node->left, node->domain);
    const bool changes_nothing =
        ((node->op == GC_FLOOR || node->op == GC_CEIL) && !gc_is_float(node->domain)) ||
        (node->op == GC_ABS && node->domain == GC_U64);
    if (changes_nothing) return left;
    return operate(c, node->op, node->domain, left,
                   node->right == node->left ? left : value_as(c, node->right, node->domain));
}

static step_id apply_mask(compiler *c, step_id flags, gc_mask_column mask) {
    gc_range range = gc_range_for(mask.type == GC_BOOL ? GC_U8 : mask.type, GC_NOT_EQUAL, 0);
    range.big_endian = mask.big_endian && range.width > 1;
    const step_id is_set =
        add(c,
            (gc_instruction){
                .op = GC_TEST_FIELD, .type = (uint8_t)mask.type, .column = mask.column, .range = range},
            0, 0);
    const gc_node *root = gc_node_at(c->tree, c->tree->root);
    const bool is_always_true = root->op == GC_CONSTANT && root->exact != 0 && !root->is_variable;
    return is_always_true ? is_set : logic(c, GC_AND, flags, is_set);
}

bool gc_compile(const gc_selection *selection, gc_compile_mode mode, gc_program *program, gc_error *error) {
    const gc_tree *tree = selection->tree;
    compiler c = {.tree = tree,
                  .locations = selection->locations,
                  .mode = mode,
                  .lowered = gc_allocate(tree->root + 1, sizeof(step_id), error),
                  .error = error};
    if (!c.lowered) return false;
    for (gc_node_id id = 0; id <= tree->root; id++)
        c.lowered[id] = lower(&c, id);
    step_id kept = c.lowered[tree->root];
    if (selection->mask) kept = apply_mask(&c, kept, *selection->mask);
    if (selection->invert) kept = negate(&c, kept);
    const bool ok = error->code == GC_OK && gc_schedule(GC_ITEMS(c.steps, gc_step), kept, program, error);
    program->tables = GC_ITEMS(tree->tables, const uint64_t);
    program->table_words = GC_COUNT(tree->tables, uint64_t);
    free(c.lowered);
    gc_buffer_release(&c.steps);
    return ok;
}

void gc_program_release(gc_program *program) {
    free(program->instructions);
    *program = (gc_program){0};
}

static bool has_op(const gc_program *program, gc_op op) {
    for (uint32_t k = 0; k < program->length; k++)
        if (program->instructions[k].op == op) return true;
    return false;
}

bool gc_program_uses_previous(const gc_program *program) {
    return has_op(program, GC_IS_FIRST);
}

bool gc_program_uses_position(const gc_program *program) {
    return has_op(program, GC_INDEX) || gc_program_uses_previous(program);
}

bool gc_program_reads_previous_of(const gc_program *program, size_t column) {
    for (uint32_t k = 0; k < program->length; k++)
        if (program->instructions[k].previous && program->instructions[k].column == column) return true;
    return false;
}

bool gc_program_check_for_gpu(const gc_program *program, gc_error *error) {
    for (uint32_t k = 0; k < program->length; k++) {
        const gc_op op = program->instructions[k].op;
        if (gc_is_from_libm(op))
            return gc_fail_because(
                error, GC_BAD_PREDICATE, GC_NEEDS_CPU,
                "%s runs only on the CPU, since a GPU would round it differently from libm; %s",
                gc_spelling_of(op),
                op == GC_POWER   ? "use products, ** 2 and sqrt"
                : op == GC_HYPOT ? "write sqrt(a**2 + b**2)"
                                 : "compare it with a constant, or test its argument instead");
    }
    return true;
}
