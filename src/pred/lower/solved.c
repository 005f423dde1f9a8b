#include "pred/lower/solved.h"

#include "pred/monotonic.h"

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

bool gc_lower_solved(compiler *c, gc_op op, gc_node_id id, const gc_node *bound, step_id *flags) {
    const gc_node *node = gc_node_at(c->tree, id);
    // A norm's root is spared too.
    const bool is_worth_solving = node->needs_libm || (node->op == GC_SQRT && node->domain == GC_F64);
    if (!is_worth_solving || node->type != GC_F64 || fabsl(bound->exact - (double)bound->exact) > 0 ||
        !is_solvable(c->tree, id, 0))
        return false;
    const gc_interval passing = gc_interval_for(op == GC_NOT_EQUAL ? GC_EQUAL : op, (double)bound->exact);
    *flags = test_interval(c, id, passing, bound->is_variable);
    if (op == GC_NOT_EQUAL) *flags = negate(c, *flags);
    return true;
}
