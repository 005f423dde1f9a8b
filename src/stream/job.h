// One whole run, from a validated configuration to published outputs.
#pragma once
#include "stream/config.h"

// Opens the input and parses the predicates for it. Both must be released even if this fails.
bool gc_job_open_input(const gc_config *config, gc_input *input, gc_plan *plan, gc_error *error);

// The sinks are the caller's, so that its signal handler can see their temporary names.
bool gc_job_run(const gc_config *config, gc_sink sinks[GC_OUTPUTS], gc_report *report, gc_error *error);
