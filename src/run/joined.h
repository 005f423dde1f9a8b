// A run whose arrays follow one another into the same outputs, under one header.
#pragma once
#include "run/arrays.h"
#include "run/resources.h"

bool gc_run_joined(gc_arrays *arrays, gc_resources *resources, gc_run_stats *stats, gc_error *error);
