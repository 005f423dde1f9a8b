// A ready selection array: a companion, whose elements are tested with `x != 0`.
#pragma once
#include "engine/plan.h"
#include "run/companion.h"

// Makes it the plan's next column. It must be closed even if opening it failed.
bool gc_mask_open(gc_companion *mask, const char *path, const gc_input *masked, gc_plan *plan,
                  gc_error *error);
