// A report takes in what is kept, and has a text to write only at the end.
#pragma once
#include "schema/decoder.h"

typedef struct gc_input gc_input;
typedef struct gc_output gc_output;

typedef struct {
    const char *name; // the word for --emit; NULL if it has an option of its own
    const char *noun; // for messages, as in "a summary"
    // Only for one that reads numbers, and not their text: adds the fields to read when the user has chosen
    // none. With such a report, the default predicate keeps everything.
    bool (*choose_fields)(const gc_input *input, const gc_buffer *uses, gc_projection *projection,
                          gc_error *error);
    // Returns its state, which free() releases, or NULL on failure.
    void *(*open)(const gc_output *output, gc_isa isa, gc_error *error);
    // From any thread, and as gc_output_encode: makes what `take` is to get of a chunk.
    const gc_buffer *(*encode)(const gc_output *output, gc_chunk *chunk, gc_picked picked, gc_buffer *packed,
                               gc_buffer *encoded);
    // In the order of the chunks.
    bool (*take)(void *state, const uint8_t *bytes, size_t size, gc_error *error);
    bool (*finish)(const void *state, gc_buffer *text, gc_error *error);
} gc_report;
