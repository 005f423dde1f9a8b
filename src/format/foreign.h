// Formats that gcompact neither reads nor writes, but knows well enough to say so.
#pragma once
#include "io/reader.h"

#define GC_CHECKPOINT_REMEDY "save its tensors with safetensors.torch.save_file"

// Fails, with a remedy, on the magic of one. Unless the input `is_binary`, only on one that no table starts
// with. The path may be NULL.
bool gc_foreign_refuse(gc_reader *reader, const char *path, bool is_binary, gc_error *error);
// Such a pointer stands in for a file of any format, under that file's name.
bool gc_refuse_lfs_pointer(gc_reader *reader, gc_error *error);
// The format that this file's name promises, or NULL. The path may be NULL.
const char *gc_foreign_by_name(const char *path);
