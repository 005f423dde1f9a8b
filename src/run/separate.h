// A run whose arrays each get a count or an output of their own, and so can go side by side.
#pragma once
#include "run/arrays.h"
#include "run/resources.h"

bool gc_run_separately(gc_arrays *arrays, gc_resources *resources, gc_run_stats *stats, gc_error *error);
