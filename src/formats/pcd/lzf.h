// PCD's encoding binary_compressed: one block of LZF, which holds all the values of each field in turn.
#pragma once
#include "schema/input.h"

// Unpacks the block into memory, and stacks a source that gives whole points. There must be some.
// `stored` has a field for every byte of a point, and must outlast the source.
bool gc_pcd_lzf_stack(gc_reader *reader, const gc_layout *stored, uint64_t points, gc_error *error);
