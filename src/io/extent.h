// A source that is a stretch of another, as an archive's member is. It has the other's offsets, and doesn't
// close it.
#pragma once
#include "io/reader.h"

typedef struct {
    uint64_t offset, size;
    // For a stream, or else GC_UNLIMITED: where the whole must end. That is checked after the last byte.
    uint64_t end_of_whole;
} gc_extent;

// A seekable whole may have many at once, on any threads. A stream has one at a time, in order, and moves on
// with it; after a fault it is exhausted. NULL on failure.
gc_source *gc_extent_open(gc_reader *whole, gc_extent extent, gc_shown name, gc_error *error);
// For a whole that has been found to end at `found`.
bool gc_extent_check_end(const gc_reader *whole, uint64_t found, uint64_t promised, gc_error *error);
