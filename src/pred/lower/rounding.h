// Rounds a weak value as pred/constant.c rounds a constant, but with a program's own operations.
#pragma once
#include "pred/lower/steps.h"

// For GC_ROUND and GC_ROUND_TO_COMPARE.
step_id gc_lower_rounding(compiler *c, const gc_node *node);
