// Writes the records of a zip file, with Zip64 where a number needs it. Each function appends.
#pragma once
#include "io/zip/directory.h"

// Its size depends only on the name, so it can be rewritten in place.
bool gc_zip_format_local_header(const gc_zip_entry *entry, gc_buffer *out, gc_error *error);
// Here the entry's offset is that of its local header.
bool gc_zip_format_central_header(const gc_zip_entry *entry, gc_buffer *out, gc_error *error);
// Ends a buffer that holds the whole directory, and that will be written at `offset`.
bool gc_zip_format_end(uint64_t entries, uint64_t offset, const gc_buffer *comment, gc_buffer *directory,
                       gc_error *error);
