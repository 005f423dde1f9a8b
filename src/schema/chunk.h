// A piece of the input on its way from bytes to elements.
#pragma once
#include "io/source.h"

// The longest element that a decoder will wait for the end of.
enum { GC_MAX_ROW = 64 << 20 };

typedef struct {
    gc_buffer storage; // has room before the bytes, for what an earlier chunk hands on
    uint8_t *bytes;
    size_t size;
    uint64_t offset;  // of the bytes, in the input
    gc_blocks blocks; // the last of the bytes, until the chunk is loaded
    bool is_last;
    bool has_paused;        // a live input gave less than was asked
    bool precedes_long_row; // one that is over GC_MAX_ROW

    gc_buffer decoded; // holds the elements, unless the input is packed
    void *state;       // the decoder's own

    uint8_t *elements; // as the engine sees them
    size_t count;

    // What is wrong after the last of `count` elements. With `error_at`, the message still lacks its place.
    gc_error error;
    const char *error_at;
} gc_chunk;

// For an error that has its place already.
static inline void gc_chunk_fail(gc_chunk *chunk, const gc_error *error) {
    chunk->error = *error;
    chunk->error_at = NULL;
}
