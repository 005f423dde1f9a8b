// Two guesses are made from the first bytes: that they are text, and what separates flat numbers. A live
// input can't be held up for them, so after a pause they are checked again as the rest of those bytes
// arrives.
#pragma once
#include "format/text/text.h"

// These bytes are at this offset in the input.
bool gc_text_check_not_binary(const gc_text *text, const char *bytes, size_t size, uint64_t offset,
                              gc_error *error);
// In the order of the chunks. A wrong guess becomes the chunk's error.
void gc_text_check_guesses(gc_text *text, gc_chunk *chunk);
