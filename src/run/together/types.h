// Which input of --together each --type is for.
#pragma once
#include "run/together/column_list.h"

// The types go in order to the inputs that state none.
bool gc_hand_out_types(const gc_columns *columns, const gc_config *config, gc_error *error);
