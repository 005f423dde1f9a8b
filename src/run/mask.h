// A ready selection array: a companion, whose elements are tested with `x != 0`.
#pragma once
#include "engine/plan.h"
#include "run/companion.h"

// It must be closed even if opening it failed.
bool gc_mask_open(gc_companion *mask, const char *path, gc_error *error);
// As in NumPy's a[mask]: if the mask's shape begins the array's, the other axes make up an element.
bool gc_mask_choose_elements(const gc_companion *mask, gc_input *masked, uint64_t limit, gc_error *error);
// Makes it the plan's next column.
bool gc_mask_bind(gc_companion *mask, const gc_input *masked, gc_plan *plan, gc_error *error);
