// A run whose inputs are the columns of one array: row k of each is kept or dropped together.
#pragma once
#include "run/config.h"
#include "run/resources.h"

bool gc_run_together(const gc_config *config, gc_resources *resources, gc_run_stats *stats, gc_error *error);
