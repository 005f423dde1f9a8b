// Formats that gcompact neither reads nor writes, but knows well enough to say so.
#pragma once
#include "io/reader.h"

// Fails, with a remedy, on the magic of one. Unless the input `is_binary`, only on one that no table starts
// with.
bool gc_foreign_refuse(gc_reader *reader, bool is_binary, gc_error *error);
// The format that this file's name promises, or NULL. The path may be NULL.
const char *gc_foreign_by_name(const char *path);
