// What takes in all that an output is given, and has a text to write only at the end.
#pragma once
#include "base/buffer.h"

typedef struct gc_digest {
    // Gets each chunk's encoded bytes, in order.
    bool (*take)(struct gc_digest *self, const uint8_t *bytes, size_t size, gc_error *error);
    bool (*finish)(const struct gc_digest *self, gc_buffer *text, gc_error *error);
    void (*close)(struct gc_digest *self);
} gc_digest;
