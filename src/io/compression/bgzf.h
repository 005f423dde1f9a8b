// BGZF, from the SAM specification: gzip members of up to 64 KiB that each state their size, and an empty one
// at the end. Any gzip reader takes it, tabix can index it, and its blocks can be unpacked side by side.
#pragma once
#include "io/compression/codec.h"

enum { GC_BGZF_MAX_BLOCK = 64 << 10 };

typedef struct {
    size_t packed_size, size; // both 0 if there is no block
} gc_bgzf_block;

// The block that these bytes start with, if all of it is there.
gc_bgzf_block gc_bgzf_measure(const uint8_t *bytes, size_t size);
// Whether a member with this extra field is a block.
bool gc_bgzf_is_extra_field(const uint8_t *field, size_t size);
// NULL on failure.
gc_coder *gc_bgzf_open_packer(const char *file, gc_error *error);
