// The decoder for text, which any format with lines of numbers can use.
#pragma once
#include "formats/text/text.h"

extern const gc_decoder_methods gc_text_methods;

// Makes it the input's decoder, reads the header, and sets the input's layout. NULL on failure. If it
// `is_guess` that this is text, a control byte among the first is refused.
gc_text *gc_text_open_decoder(gc_input *input, const gc_open_request *request, bool is_guess,
                              gc_error *error);
