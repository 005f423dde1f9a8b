#include "pred/monotonic.h"

#include "pred/fold.h"

static const gc_interval nothing = {INFINITY, -INFINITY, true, true};

gc_interval gc_interval_for(gc_op op, double constant) {
    gc_interval passing = {-INFINITY, INFINITY, op != GC_LESS && op != GC_LESS_EQUAL,
                           op != GC_GREATER && op != GC_GREATER_EQUAL};
    if (passing.has_least) passing.least = op == GC_GREATER ? nextafter(constant, INFINITY) : constant;
    if (passing.has_greatest) passing.greatest = op == GC_LESS ? nextafter(constant, -INFINITY) : constant;
    const bool is_empty = isnan(constant) || (op == GC_GREATER && constant == INFINITY) ||
                          (op == GC_LESS && constant == -INFINITY);
    return is_empty ? nothing : passing;
}

static bool needs_nonnegative(gc_op op) {
    return op == GC_LOG || op == GC_LOG2 || op == GC_LOG10 || op == GC_SQRT;
}

bool gc_find_monotonic_operand(const gc_tree *tree, const gc_node *node, gc_node_id *operand) {
    if (gc_arity(node->op) == 0) return false;
    const bool constant_is_left = gc_node_at(tree, node->left)->op == GC_CONSTANT;
    const gc_node *other = gc_node_at(tree, constant_is_left ? node->left : node->right);
    const bool is_finite = other->op == GC_CONSTANT && isfinite(other->exact);
    *operand = constant_is_left ? node->right : node->left;
    if (!gc_is_float(node->domain)) return false;
    switch (node->op) {
    case GC_ADD:
    case GC_SUBTRACT: return is_finite;
    case GC_MULTIPLY: return is_finite && other->exact != 0;
    case GC_DIVIDE: return is_finite && other->exact != 0 && !constant_is_left;
    default:
        return needs_nonnegative(node->op) || node->op == GC_EXP || node->op == GC_SIGMOID ||
               node->op == GC_NEGATE || node->op == GC_FLOOR || node->op == GC_CEIL || node->op == GC_TO_F64;
    }
}

// Doubles in order, as unsigned numbers; and back.
static uint64_t rank_of(double value) {
    const uint64_t bits = gc_bits_of(GC_F64, value);
    return bits >> 63 ? ~bits : bits | UINT64_C(1) << 63;
}

static double value_at(uint64_t rank) {
    return (double)gc_value_of(GC_F64, rank >> 63 ? rank ^ UINT64_C(1) << 63 : ~rank);
}

static long double apply(const gc_tree *tree, const gc_node *node, double argument) {
    const gc_node *left = gc_node_at(tree, node->left), *right = gc_node_at(tree, node->right);
    return gc_fold(node->op, node->domain, left->op == GC_CONSTANT ? left->exact : argument,
                   right->op == GC_CONSTANT ? right->exact : argument);
}

// The first rank from `low` on at which the result, times `direction`, is above the bound or else reaches it.
static uint64_t find_rank(const gc_tree *tree, const gc_node *node, uint64_t low, int direction, double bound,
                          bool must_pass) {
    for (uint64_t high = rank_of(INFINITY) + 1; low < high;) {
        const uint64_t middle = low + (high - low) / 2;
        const long double result = direction * apply(tree, node, value_at(middle));
        if (result > bound || (result == bound && !must_pass))
            high = middle;
        else
            low = middle + 1;
    }
    return low;
}

gc_interval gc_interval_of_operand(const gc_tree *tree, const gc_node *node, gc_interval results) {
    const bool is_half = needs_nonnegative(node->op);
    const uint64_t lowest = rank_of(is_half ? 0 : -INFINITY);
    const int direction = apply(tree, node, value_at(lowest)) > apply(tree, node, INFINITY) ? -1 : 1;
    if (direction < 0)
        results = (gc_interval){-results.greatest, -results.least, results.has_greatest, results.has_least};
    const uint64_t first = find_rank(tree, node, lowest, direction, results.least, false),
                   past = find_rank(tree, node, lowest, direction, results.greatest, true);
    if (first >= past) return nothing;
    return (gc_interval){value_at(first), value_at(past - 1), results.has_least || is_half,
                         results.has_greatest};
}
