// The plain meaning of a predicate: one element at a time, with ordinary comparisons. It shares nothing
// with the range tests and interpreters, so it can judge them.
#pragma once
#include "pred/tree.h"

// One operation on values that are first converted to `domain`.
long double gc_apply(gc_op op, gc_type domain, long double a, long double b);

// Sets one byte, 0 or 1, for each element. Unless first_index is 0, `prev` reads the element before them.
bool gc_reference_select(const gc_tree *tree, const uint8_t *elements, size_t count, uint64_t first_index,
                         uint8_t *selected, gc_error *error);
