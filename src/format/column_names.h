// Names that the user gives to columns that have none.
#pragma once
#include "format/input.h"

// Opens the input in its format, with rows as the elements and no header, and names each item of a row.
bool gc_open_with_names(gc_input *input, const gc_open_request *request, gc_error *error);
