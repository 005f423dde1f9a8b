// A ready selection array: a second input, whose flags are its elements tested with `x != 0`.
#pragma once
#include "format/input.h"
#include "pred/backend.h"

typedef struct {
    gc_input input;
    gc_program program;
    gc_backend *backend;
    gc_lane *lane;
    gc_chunk chunk;
    gc_result result;
    size_t used;    // of the chunk's flags
    uint64_t taken; // of all
} gc_mask;

// A mask must be closed even if opening it failed.
bool gc_open_mask(gc_mask *mask, const char *path, gc_error *error);
void gc_close_mask(gc_mask *mask);

// Gives the next `count` flags, or passes over them if `flags` is NULL. Fewer than `count` is an error.
uint64_t gc_take_mask(gc_mask *mask, uint64_t count, uint64_t *flags, gc_error *error);
// Fails if any flags are left.
bool gc_end_mask(gc_mask *mask, gc_error *error);
