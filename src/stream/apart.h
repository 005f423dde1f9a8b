// A run whose arrays each get a count or an output of their own, and so can go side by side.
#pragma once
#include "stream/arrays.h"
#include "stream/resources.h"

bool gc_run_apart(gc_arrays *arrays, gc_resources *resources, gc_report *report, gc_error *error);
