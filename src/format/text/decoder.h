// The decoder for text, which any format with lines of numbers can use.
#pragma once
#include "format/input.h"
#include "format/text/text.h"

// Makes it the input's decoder, reads the header, and sets the input's layout. NULL on failure.
gc_text *gc_text_open_decoder(gc_input *input, const gc_open_request *request, gc_error *error);
