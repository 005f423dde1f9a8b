// Builds the tables that program.h describes.
#pragma once
#include "base/buffer.h"

// Appends a table to `tables`, and gives the word at which it starts. Keys may repeat.
bool gc_table_append(gc_buffer *tables, const uint64_t *keys, size_t count, size_t *start, gc_error *error);
