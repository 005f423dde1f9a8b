// All that stands above a text's first element.
#pragma once
#include "format/text/text.h"

// Consumes it, and settles the dialect and the input's layout.
bool gc_text_read_opening(gc_text *text, gc_input *input, const gc_open_request *request, gc_error *error);
