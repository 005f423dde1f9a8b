// For formats whose elements are text. A decoder turns the fields that are tested into records,
// which the engine selects from; what is kept is then taken from the original bytes.
#pragma once
#include "base/field_uses.h"
#include "io/reader.h"
#include "schema/chunk.h"
#include "schema/fields/projection.h"

typedef struct gc_decoder gc_decoder;

// The elements of a chunk whose flag is set, or clear.
typedef struct {
    const uint64_t *flags;
    bool opposite;
    size_t count;
    uint64_t first_index; // of the chunk; known only if an output has positions
} gc_picked;

// Those with a const decoder are called from many threads at once. The others are called in the order of the
// chunks.
typedef struct {
    size_t chunk_state_size; // with none, errors come with their place, and there is no `finish`
    // Lays out the record: a place for each use, and its size.
    bool (*bind)(gc_decoder *self, const gc_use *uses, size_t count, gc_location *locations,
                 size_t *record_size, gc_error *error);
    // How many of the chunk's bytes are whole elements.
    size_t (*cut)(gc_decoder *self, gc_chunk *chunk);
    void (*decode)(const gc_decoder *self, gc_chunk *chunk);
    // Optional, for a companion: adds some of one chunk's elements to another, with all that `encode` needs.
    bool (*append)(const gc_chunk *from, size_t first, size_t count, gc_chunk *to, gc_error *error);
    // Writes elements as lines of text with this separator, unless the rows have their own; or packed, if it
    // is '\0'. A failure becomes the chunk's error, and may end the chunk early.
    void (*encode)(const gc_decoder *self, gc_chunk *chunk, gc_picked picked, char separator,
                   gc_buffer *encoded);
    // Likewise for some of their fields.
    void (*project)(const gc_decoder *self, gc_chunk *chunk, gc_picked picked,
                    const gc_projection *projection, char separator, gc_buffer *encoded);
    // Gives the chunk's error, if any, with its place. The chunk's elements may be gone.
    bool (*finish)(gc_decoder *self, const gc_chunk *chunk, gc_error *error);
    // Moves *offset on to where an element may begin.
    bool (*find_boundary)(const gc_reader *reader, uint64_t *offset, gc_error *error);
    // Optional: the bytes from `from` to the boundary `to` will not be decoded.
    void (*skip)(gc_decoder *self, uint64_t from, uint64_t to);
    void (*release_chunk_state)(void *state);
    void (*close)(gc_decoder *self);
} gc_decoder_methods;

struct gc_decoder {
    const gc_decoder_methods *methods;
    gc_layout packed;         // of a whole element, when it is written as binary
    bool skips_blank_lines;   // what it passes over may have been meant as missing values
    bool refuses_blank_lines; // set by whoever knows that such values would change the result
};
