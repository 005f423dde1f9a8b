// Whether it matters that an input passes over what may have been meant as missing values.
#pragma once
#include "stream/pipeline.h"

// Asks the input to refuse such gaps if they would move positions, or if a missing value would be kept.
bool gc_watch_for_gaps(const gc_pipeline *pipeline, const gc_plan *plan, gc_error *error);
