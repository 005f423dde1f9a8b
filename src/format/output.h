// One output: the main one, or the rejects.
#pragma once
#include "format/input.h"
#include "io/sink.h"

typedef struct {
    gc_sink *sink;
    gc_format format;
    const gc_input *input;
    bool has_values; // the input's own elements; else numbers of this type:
    gc_type number_type;
    char separator; // between a record's fields, as text
    bool wants_header;

    gc_npy npy;
    off_t header_offset;
    int spool; // holds npy data until the count is known, if the sink can't seek; else -1
    uint64_t count;
} gc_output;

// Fill in the fields down to `wants_header` first. An output must be released even if this fails.
bool gc_output_begin(gc_output *output, gc_error *error);
bool gc_output_write(gc_output *output, const uint8_t *bytes, size_t size, size_t count, gc_error *error);
bool gc_output_end(gc_output *output, gc_error *error);
void gc_output_release(gc_output *output);

// Packed binary elements, or numbers, as text.
bool gc_encode_as_text(const gc_output *output, const uint8_t *packed, size_t count, gc_buffer *encoded,
                       gc_error *error);
// The elements of a text chunk whose flag is set, or clear. A failure becomes the chunk's error; one that
// can't be converted also ends the chunk.
void gc_encode_spans(const gc_output *output, gc_chunk *chunk, const uint64_t *flags, bool opposite,
                     gc_buffer *encoded);
