// One whole run, from a validated configuration to published outputs.
#pragma once
#include "run/config.h"

// Where inputs are done apart, a bad one goes to the configuration's `on_failure`, and the run goes on.
bool gc_run(const gc_config *config, gc_run_stats *stats, gc_error *error);
