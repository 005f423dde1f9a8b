// Scratch files in $TMPDIR, for bytes that must be gone through twice.
#pragma once
#include "io/reader.h"
#include "io/sink.h"

// The file has no name, and so is never left behind. Returns its descriptor, or -1.
int gc_spool_open(gc_error *error);
bool gc_spool_write(int spool, const void *bytes, size_t size, gc_error *error);
// Sends what has been written from `offset` on, up to `size` bytes.
bool gc_spool_copy(int spool, uint64_t offset, uint64_t size, const gc_sink *sink, gc_error *error);

// Unless the reader's source is a plain file, copies the rest of it to one, and goes on in that. Positions
// don't change.
bool gc_spool_reader(gc_reader *reader, gc_error *error);
