// An array in any format, as a series of chunks. A chunk goes through four steps; the pipeline keeps the
// first and third in order, and lets the others overlap.
#pragma once
#include "format/npy/fortran.h"
#include "format/sniff.h"
#include "format/text/text.h"

#define GC_UNLIMITED UINT64_MAX

typedef struct {
    const char *path;
    gc_format format;
    const char *type; // as spelled, or NULL
    bool rows;
    bool is_mask; // bytes unless it looks like text or npy
    uint64_t skip_bytes, skip_lines;
    uint64_t limit;
    gc_text_options text;
} gc_input_options;

typedef struct {
    gc_reader source;
    gc_format format;
    gc_layout layout;
    size_t element_size;    // as back ends see it
    gc_field written_as;    // text: the type for binary output
    uint64_t start;         // the first element's position
    uint64_t stop;          // where to stop reading, if before the end
    uint64_t promised;      // the count in an npy header
    uint64_t lines;         // before the next chunk to be finished
    uint64_t uncounted_end; // lines from `start` to here were passed over unread
    gc_npy npy;
    gc_fortran fortran;
    gc_text text;

    gc_buffer carry;   // an unfinished element
    size_t retry_size; // how much carry there must be before it is worth looking for its end again
    bool is_mid_line;
} gc_input;

// An input must be closed even if opening it failed.
bool gc_input_open(gc_input *input, const gc_input_options *options, const gc_mentions *mentions,
                   gc_error *error);
// Parses the predicates for this input's elements. It must come before the first chunk.
bool gc_bind_predicates(gc_input *input, gc_predicates predicates, gc_tree *tree, gc_error *error);
void gc_input_close(gc_input *input);
// The bytes still to be read, or GC_UNLIMITED if that is unknown.
uint64_t gc_input_bytes_left(const gc_input *input);

// 1. Takes the next `size` bytes or so; those of a stream are read at once.
void gc_chunk_claim(gc_input *input, gc_chunk *chunk, size_t size);
// 2. Reads those of a file.
void gc_chunk_load(const gc_input *input, gc_chunk *chunk);
// 3. Hands an unfinished element on to the next chunk. Binary files have none, and may skip this.
bool gc_input_needs_cutting(const gc_input *input);
void gc_chunk_cut(gc_input *input, gc_chunk *chunk);
// 4. Finds the elements.
void gc_chunk_decode(const gc_input *input, gc_chunk *chunk);

// All four.
void gc_chunk_read(gc_input *input, gc_chunk *chunk, size_t size);
// In order: counts the chunk's lines, and gives its error, if any, with the place.
bool gc_chunk_finish(gc_input *input, const gc_chunk *chunk, gc_error *error);
bool gc_fail_cut_short(const gc_input *input, uint64_t found, gc_error *error);
