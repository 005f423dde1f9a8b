// A piece of the input on its way from bytes to elements.
#pragma once
#include "base/buffer.h"

// Where an element of text stands in its chunk: a number, or a row with its line end.
typedef struct {
    uint32_t start, length;
} gc_span;

typedef struct {
    gc_buffer storage; // has room before the bytes, for what an earlier chunk hands on
    uint8_t *bytes;
    size_t size;
    uint64_t offset; // of the bytes, in the input
    bool is_last;
    bool has_paused;        // a live input gave less than was asked
    bool starts_mid_line;   // of flat text
    bool precedes_long_row; // one that is over the limit

    gc_buffer parsed, spans; // of text
    uint64_t lines;

    uint8_t *elements; // with room for one more before them
    size_t count;

    // What is wrong after the last of `count` elements. With `error_at`, the message still lacks its line.
    gc_error error;
    const char *error_at;
} gc_chunk;

static inline void gc_chunk_release(gc_chunk *chunk) {
    gc_buffer_release(&chunk->storage);
    gc_buffer_release(&chunk->parsed);
    gc_buffer_release(&chunk->spans);
}
