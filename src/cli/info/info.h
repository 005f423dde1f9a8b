// --info: describes each input on standard output.
#pragma once
#include "run/config.h"

// Reports bad inputs, goes on with the rest, and returns the exit status.
int gc_print_info(const gc_config *config, bool as_json);
