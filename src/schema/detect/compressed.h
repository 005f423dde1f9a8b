// When an input is unpacked, and what its name then says.
#pragma once
#include "io/reader.h"
#include "schema/options.h"

// Stacks a decompressor, if the first bytes call for one and the options allow it.
bool gc_unpack_if_compressed(gc_reader *reader, const gc_input_options *options, gc_error *error);
