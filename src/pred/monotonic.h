// Finds the arguments for which a function that keeps or reverses order has its result in an interval.
#pragma once
#include "pred/tree.h"

// It is closed, and never holds NaN. An end that is not set is infinite.
typedef struct {
    double least, greatest;
    bool has_least, has_greatest;
} gc_interval;

// The results for which `result op constant` holds, where `op` is not GC_NOT_EQUAL.
gc_interval gc_interval_for(gc_op op, double constant);
// Whether the node is such a function of one operand, any other being a constant. If so, gives that operand.
bool gc_find_monotonic_operand(const gc_tree *tree, const gc_node *node, gc_node_id *operand);
// For such a node. Rounding and libm's own results are taken into account, since it bisects on them.
gc_interval gc_interval_of_operand(const gc_tree *tree, const gc_node *node, gc_interval results);
