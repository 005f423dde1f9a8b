// Arrays of any types go one after another into one text, each line under its array's name.
#pragma once
#include "run/arrays.h"
#include "run/resources.h"

// Makes the outputs text, and refuses those that are meant to be something else.
bool gc_make_outputs_text(gc_config *config, gc_error *error);
bool gc_run_named(gc_arrays *arrays, gc_resources *resources, gc_run_stats *stats, gc_error *error);
