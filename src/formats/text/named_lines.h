// Puts an array's name before each line of its text.
#pragma once
#include "schema/output.h"

// As the writer's method `add_name`.
bool gc_text_add_name(const gc_output *output, gc_buffer *lines, bool is_header, gc_buffer *named,
                      gc_error *error);
