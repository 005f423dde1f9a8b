// A test of exp, log and the like becomes one of the argument, which needs no libm.
#pragma once
#include "pred/lower/steps.h"

// Tests `node op bound`, unless that can't be solved or would gain nothing.
bool gc_lower_solved(compiler *c, gc_op op, gc_node_id id, const gc_node *bound, step_id *flags);
