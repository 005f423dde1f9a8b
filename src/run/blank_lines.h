// Whether it matters that an input passes over what may have been meant as missing values.
#pragma once
#include "engine/plan.h"
#include "run/pipeline.h"

// Asks the input to refuse such lines if they would move positions, or if a missing value would be kept.
bool gc_watch_for_blank_lines(const gc_pipeline *pipeline, const gc_plan *plan, gc_error *error);
