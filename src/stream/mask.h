// A ready selection array: a second input, whose flags are its elements tested with `x != 0`.
#pragma once
#include "stream/bind.h"

typedef struct {
    gc_input input;
    gc_plan plan;
    gc_backend *backend;
    gc_executor *executor;
    gc_chunk chunk;
    gc_buffer flags; // of the chunk, a byte each
    size_t used;     // of the chunk's flags
    uint64_t taken;  // of all
} gc_mask;

// A mask must be closed even if opening it failed.
bool gc_mask_open(gc_mask *mask, const char *path, const gc_input *masked, gc_error *error);
void gc_mask_close(gc_mask *mask);

// Gives the next `count` flags, a byte each, or passes over them if `flags` is NULL. Fewer than `count` is an
// error.
uint64_t gc_mask_take(gc_mask *mask, uint64_t count, uint8_t *flags, gc_error *error);
// Fails if any flags are left.
bool gc_mask_check_end(gc_mask *mask, gc_error *error);
