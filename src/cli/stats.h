// The report of --stats, on standard error.
#pragma once
#include "run/config.h"

void gc_print_stats(const gc_config *config, const gc_run_stats *stats);
