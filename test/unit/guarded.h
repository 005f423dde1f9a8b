// Memory between two pages that can't be touched, hard against one or the other.
#pragma once
#include "backends/gpu/gpu.h"

enum { POISON = 0xA5 };

typedef struct {
    uint8_t *map, *bytes;
    size_t map_size, size;
} guarded;

// While this is set, guarded pages are mapped for that GPU too, at the same addresses.
extern gc_gpu *mapping_gpu;

// Filled with POISON.
guarded open_guarded(size_t size);
// Fails the test if the rest of its pages was written.
void close_guarded(guarded g);
