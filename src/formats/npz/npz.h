// What the reader and the writer of npz share.
#pragma once
#include "schema/format.h"

#define GC_NPZ_ENDING ".npy"

// Whether a file of this name in the zip is an array.
bool gc_npz_is_member(const char *name);

extern const gc_writer gc_npz_writer;
