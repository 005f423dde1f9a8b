// Tests of cells as text. Each gives a flag in its row's record, so the kernels know nothing of strings.
#pragma once
#include "format/text/text.h"

// Runs all of them on some rows, which have a cell for each of the text's uses.
// Returns how many rows come before the first error.
size_t gc_text_set_flags(const gc_text *text, const gc_cell *cells, size_t rows, uint8_t *records,
                         gc_error *error);
