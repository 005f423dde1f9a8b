// What the reader and the writer of safetensors share.
#pragma once
#include "schema/format.h"

#define GC_METADATA_KEY "__metadata__"

enum { LENGTH_SIZE = 8, MAX_HEADER = 100 * 1000 * 1000 };

// NULL if the format lacks the type.
const char *gc_safetensors_type_name(gc_type type, bool is_complex);

extern const gc_writer gc_safetensors_writer;
