// A run whose arrays become the members of one archive, one after another; in a folder, of one for each file.
#pragma once
#include "run/config.h"
#include "run/resources.h"

bool gc_writes_archive(const gc_config *config);
bool gc_run_archived(const gc_config *config, gc_resources *resources, gc_run_stats *stats, gc_error *error);
