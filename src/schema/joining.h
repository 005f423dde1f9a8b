// Whether the elements of two inputs can stand under one header.
#pragma once
#include "schema/input.h"

// The error says how the later one differs.
bool gc_inputs_check_alike(const gc_input *first, const gc_input *later, gc_error *error);
