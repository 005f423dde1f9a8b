// An input that goes with a job's first one, element for element, as a mask does. The first decides where
// chunks end, and a companion gives as many elements for each.
#pragma once
#include "schema/input.h"

typedef struct {
    gc_input input;
    const char *noun, *unit; // for messages: what it is, and what its elements are
    gc_chunk chunk;          // read ahead
    size_t used;             // of its elements
    uint64_t taken;          // of all
} gc_companion;

// Makes a chunk of the next `count` elements, or passes over them if `chunk` is NULL. Returns how many there
// were; fewer than `count` is an error.
uint64_t gc_companion_take(gc_companion *companion, uint64_t count, gc_chunk *chunk, gc_error *error);
// Fails if any elements are left.
bool gc_companion_check_end(gc_companion *companion, gc_error *error);
void gc_companion_close(gc_companion *companion);
