// A source that gives samples of three bytes as i32, for which there are kernels.
#pragma once
#include "io/reader.h"

// Widens this many from the reader's position on, or all if that is GC_UNLIMITED. The bytes after them follow
// as they are.
bool gc_int24_stack(gc_reader *reader, uint64_t samples, bool big_endian, gc_error *error);
