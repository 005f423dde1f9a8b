// An array in any format, as a series of chunks. A chunk goes through four steps; the pipeline keeps the
// first and third in order, and lets the others overlap.
#pragma once
#include "schema/decoder.h"
#include "schema/fields/computed.h"
#include "schema/format.h"

struct gc_input {
    gc_reader reader;
    gc_container *own_container; // or NULL, if it was given one
    const gc_format *format;
    gc_warnings *warnings; // or NULL
    void *state;           // the format's own
    gc_decoder *decoder;   // NULL unless the elements are text
    gc_computed computed;  // empty unless fields are computed from stored records
    gc_layout layout;      // as predicates see an element
    size_t element_size;   // as the engine does
    uint64_t start;        // the first element's position
    uint64_t stop;         // where to stop reading, if before the end
    uint64_t end;          // of the elements, if a trailer follows; else GC_UNLIMITED
    uint64_t promised;     // the count in a header, or GC_UNLIMITED
    gc_shape shape;        // of the array of elements
    gc_shape row_shape;    // the axes that follow those, if rows are the elements
    bool is_member;        // of an archive
    const char
        *partial_element;    // what an element is called, if part of one at the end is no error; else NULL
    const char *type_advice; // how to read its plain bytes as floats, or NULL
    const char *unwritten;   // what it holds that an output in its own format would not, or NULL
    bool wants_names; // it has no header to copy, and text made from it is to start with its fields' names
    // Optional, from any thread: rewrites a chunk's packed elements as the layout has them. A failure becomes
    // the chunk's error, and ends it early.
    void (*normalise)(const gc_input *input, gc_chunk *chunk);

    bool is_partial;   // its start is not read
    gc_buffer carry;   // an unfinished element
    size_t retry_size; // how much carry there must be before it is worth looking for its end again
};

// An input must be closed even if opening it failed. The limit is not applied to text.
bool gc_input_open(gc_input *input, const gc_input_options *options, const gc_references *references,
                   gc_error *error);
// For an input with a shape: its first `axes` count the elements, and the others make up a row.
bool gc_input_take_rows(gc_input *input, size_t axes, uint64_t limit, gc_error *error);
// Says where each use will be in the chunks' elements. It must come before the first chunk.
bool gc_input_bind(gc_input *input, const gc_use *uses, size_t count, gc_location *locations,
                   gc_error *error);
void gc_input_close(gc_input *input);

static inline const char *gc_input_name(const gc_input *input) {
    return gc_reader_name(&input->reader);
}

// An input is text, or computed, or packed. Unless it is text, an element's position follows from its index.
static inline bool gc_input_is_text(const gc_input *input) {
    return input->decoder != NULL;
}

static inline bool gc_input_is_computed(const gc_input *input) {
    return input->computed.stored_size != 0;
}

// Then the engine sees the input's own bytes, and what it packs is what is written.
static inline bool gc_input_is_packed(const gc_input *input) {
    return !gc_input_is_text(input) && !gc_input_is_computed(input);
}

// The bytes that an element takes in the input, unless that is text.
static inline size_t gc_input_stored_size(const gc_input *input) {
    return gc_input_is_computed(input) ? input->computed.stored_size : gc_element_size(&input->layout);
}

// Then its rows are copied as they are, and none of their fields can be tested.
static inline bool gc_input_is_carried_text(const gc_input *input) {
    return input->decoder && input->decoder->methods->append;
}

// Before the first chunk: whether it has no elements, and nothing that says what they would be.
bool gc_input_is_blank(const gc_input *input);
// The bytes still to be read, or GC_UNLIMITED if that is unknown.
uint64_t gc_input_bytes_left(const gc_input *input);
// For a seekable input: the first boundary between elements from this share of the way through.
bool gc_input_find_boundary(const gc_input *input, uint32_t numerator, uint32_t denominator, uint64_t *offset,
                            gc_error *error);
// Goes on from the boundary `begin`, and stops at `end`.
void gc_input_move(gc_input *input, uint64_t begin, uint64_t end);

// For formats, as they open an input whose layout they have set.
// Fails unless the format's probe finds it. That is news only if the format was asked for.
bool gc_input_check_format(gc_input *input, const gc_input_options *options, gc_error *error);
// A type that was given, unless NULL, must agree with the layout.
bool gc_input_check_type(const gc_input *input, const gc_layout *type, gc_error *error);
// This many elements of the stored size start at the reader's position, and the format's trailer follows
// them.
void gc_input_promise(gc_input *input, uint64_t count);

bool gc_input_fail_cut_short(const gc_input *input, uint64_t found, gc_error *error);
// More of these, such as "bytes", follow what was promised.
bool gc_input_fail_excess(const gc_input *input, const char *things, gc_error *error);
void gc_input_warn_of_partial_element(const gc_input *input);

// 1. Takes the next `size` bytes or so; those of a stream are read at once.
void gc_chunk_claim(gc_input *input, gc_chunk *chunk, size_t size);
// 2. Reads those of a file, or unpacks a stream's blocks.
void gc_chunk_load(const gc_input *input, gc_chunk *chunk);
// 3. Hands an unfinished element on to the next chunk. Only text and streams have any.
bool gc_input_needs_cutting(const gc_input *input);
void gc_chunk_cut(gc_input *input, gc_chunk *chunk);
// 4. Finds the elements.
void gc_chunk_decode(const gc_input *input, gc_chunk *chunk);

// Takes a chunk through those steps, on one thread.
void gc_chunk_read(gc_input *input, gc_chunk *chunk, size_t size);
// The buffer that holds the elements. gc_chunk_finish does not need it, so it may be taken away before.
gc_buffer *gc_chunk_element_buffer(const gc_input *input, gc_chunk *chunk);
// In order: gives the chunk's error, if any, with the place; after the last byte, that of a checksum.
bool gc_chunk_finish(gc_input *input, const gc_chunk *chunk, gc_error *error);
void gc_chunk_release(const gc_input *input, gc_chunk *chunk);
