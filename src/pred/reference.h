// The plain meaning of a predicate: one element at a time, with ordinary comparisons. It shares no evaluation
// code with the constant folder, the range tests or the interpreters, so it can judge them.
#pragma once
#include "pred/backend.h"
#include "pred/tree.h"

// One operation on values that are first converted to `domain`.
long double gc_reference_apply(gc_op op, gc_type domain, long double a, long double b);

// Sets one byte, 0 or 1, for each element of the batch. `places` has an entry for each of the tree's uses.
bool gc_reference_select(const gc_tree *tree, const gc_location *locations, const gc_batch *batch,
                         uint8_t *selected, gc_error *error);
