// A source that gives a Fortran-order array in logical (C) order, through a memory map.
#pragma once
#include "formats/npy/header.h"

// Whether the order in the file differs from the logical one.
bool gc_fortran_needs_transposing(const gc_npy *npy);
// The reader's source must be a plain file that holds the whole array from its position on. `npy` must
// outlive the reader.
bool gc_fortran_stack(gc_reader *reader, const gc_npy *npy, size_t record_size, gc_error *error);
