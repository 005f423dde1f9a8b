// Advice for a run that has forgotten --together.
#pragma once
#include "base/field_uses.h"
#include "run/config.h"

// Adds it to an error for a name that is no field's, if the predicate names one of the run's arrays.
void gc_advise_together(const gc_config *config, const gc_references *references, gc_error *error);
