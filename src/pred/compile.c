// Lowers nodes to steps, choosing a range test wherever one will do. Steps that end up unused cost nothing:
// the scheduler leaves them out.
#include "pred/compile.h"

#include "pred/keys.h"
#include "pred/lower/rounding.h"
#include "pred/lower/solved.h"
#include "pred/syntax/symbols.h"

#include <stdlib.h>

// --- Comparisons ---

// The GPU's code for a test of a bool field has its range built in, so a variable one tests the value.
static step_id compare_with_constant(compiler *c, gc_op op, gc_node_id id, const gc_node *bound) {
    const gc_node *node = gc_node_at(c->tree, id);
    step_id solved;
    if (gc_lower_solved(c, op, id, bound, &solved)) return solved;
    const bool is_flag = node->type == GC_BOOL;
    return variable_if(bound->is_variable, c,
                       is_flag && bound->is_variable ? test_value(c, value_as(c, id, GC_I64), GC_I64,
                                                                  gc_range_for(GC_I64, op, bound->exact))
                                                     : test(c, id, false, op, bound->exact));
}

// An integer less its nearest double. Each of its two parts here fits a double.
static step_id residual_of_integer(compiler *c, gc_node_id id, step_id rounded) {
    const gc_type type = gc_widened(gc_node_at(c->tree, id)->type);
    const step_id value = value_as(c, id, type),
                  low = operate(c, GC_BIT_AND, type, value, constant(c, type, 0x7FF)),
                  high = operate(c, GC_BIT_XOR, type, value, low);
    return operate(c, GC_ADD, GC_F64,
                   operate(c, GC_SUBTRACT, GC_F64, operate(c, GC_TO_F64, type, high, high), rounded),
                   operate(c, GC_TO_F64, type, low, low));
}

// A number as its double and its residual.
static void split_number(compiler *c, gc_node_id id, step_id parts[2]) {
    const gc_node *node = gc_node_at(c->tree, id);
    parts[0] = value_as(c, id, GC_F64);
    parts[1] = node->op == GC_CONSTANT   ? constant(c, GC_F64, node->exact - (double)node->exact)
               : node->type == GC_NUMBER ? access_field(c, GC_FIELD, node, sizeof(double), (gc_range){0})
               : gc_is_float(node->type) ? constant(c, GC_F64, 0)
                                         : residual_of_integer(c, id, parts[0]);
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
    if (domain == GC_NUMBER)
        return gc_is_float(left->type) || gc_is_float(right->type) ? compare_numbers(c, op, a, b)
                                                                   : compare_integers(c, op, a, b);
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

static step_id gather(compiler *c, const gc_node *node) {
    const gc_node *at = gc_node_at(c->tree, node->left);
    step_id index = value_as(c, node->left, GC_I64);
    // A u64 must not pass for a negative index, nor must the first element's lack of a `prev` be out of
    // range.
    if (at->type == GC_U64) index = operate(c, GC_MIN, GC_U64, index, constant(c, GC_U64, INT64_MAX));
    if (at->previous) {
        const step_id has_previous = negate(c, operate(c, GC_IS_FIRST, GC_BOOL, 0, 0));
        index = operate(c, GC_MULTIPLY, GC_I64, index,
                        operate(c, GC_FROM_FLAG, GC_BOOL, has_previous, has_previous));
    }
    const step_id item = add(c,
                             (gc_instruction){.op = GC_GATHER,
                                              .type = (uint8_t)(node->type == GC_BOOL ? GC_U8 : node->type),
                                              .column = node->use,
                                              .constant = node->is_weak           ? GC_FROM_SCALAR
                                                          : node->type == GC_BOOL ? GC_FROM_BOOLS
                                                                                  : GC_FROM_NUMBERS,
                                              .range.width = (uint8_t)gc_type_width(node->type)},
                             index, index);
    return node->type == GC_BOOL ? test_value(c, item, GC_I64, gc_range_for(GC_I64, GC_NOT_EQUAL, 0)) : item;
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
    case GC_GATHER: return gather(c, node);
    case GC_ROUND:
    case GC_ROUND_TO_COMPARE: return gc_lower_rounding(c, node);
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
