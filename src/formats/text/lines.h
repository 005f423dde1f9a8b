// Text that is carried beside other arrays: it is split into rows, and no field of it is read.
#pragma once
#include "schema/input.h"

// Changes the input's format to one whose writer copies such rows.
bool gc_lines_open(gc_input *input, const gc_open_request *request, gc_error *error);
