// A run whose arrays follow one another into the same outputs, under one header.
#pragma once
#include "stream/arrays.h"
#include "stream/resources.h"

bool gc_run_joined(gc_arrays *arrays, gc_resources *resources, gc_report *report, gc_error *error);
