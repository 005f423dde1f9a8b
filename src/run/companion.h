// An input that goes with a job's first one, element for element, as a mask does. The first decides where
// chunks end, and a companion gives as many elements for each.
#pragma once
#include "schema/input.h"

typedef struct {
    gc_input input;          // binary, or with a decoder that can append
    const gc_input *first;   // for messages; NULL for a mask
    gc_chunk chunk;          // read ahead
    size_t used;             // of its elements
    uint64_t taken;          // of all
    _Atomic size_t row_size; // on average, in that chunk; 0 before the first
} gc_companion;

// Makes a chunk of the next `count` elements, or passes over them if `chunk` is NULL. Returns how many there
// were; fewer than `count` is an error.
uint64_t gc_companion_take(gc_companion *companion, uint64_t count, gc_chunk *chunk, gc_error *error);
// Likewise without a copy, if they are all there in a file; else it returns false. The chunk is then still to
// be loaded, which any thread may do.
bool gc_companion_claim(gc_companion *companion, size_t count, gc_chunk *chunk);
void gc_companion_load(const gc_companion *companion, gc_chunk *chunk);
// From any thread: the bytes that an element is likely to take in a chunk.
size_t gc_companion_row_size(const gc_companion *companion);
// Fails if any elements are left.
bool gc_companion_check_end(gc_companion *companion, gc_error *error);
void gc_companion_close(gc_companion *companion);

// Each count follows its qualifier, which is "at least " or empty. Returns false.
bool gc_fail_unequal_rows(const gc_input *a, const char *a_qualifier, uint64_t a_count, const gc_input *b,
                          const char *b_qualifier, uint64_t b_count, gc_error *error);
