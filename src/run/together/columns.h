// Opens the inputs of --together.
#pragma once
#include "run/together/column_list.h"

// Opens the inputs and the mask of a job that has been started, and parses its predicates. The job must be
// closed before the columns are released, even if this fails.
bool gc_columns_open(gc_columns *columns, gc_job *job, gc_error *error);
void gc_columns_release(gc_columns *columns);
