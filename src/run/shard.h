// Where the parts of a file begin.
#pragma once
#include "schema/input.h"

typedef struct {
    uint32_t part, parts; // part is from 1; no parts means the whole
} gc_shard;

// The part's bytes, which begin and end between elements. The last part's end is the input's own stop.
bool gc_shard_find(const gc_input *input, gc_shard shard, uint64_t *begin, uint64_t *end, gc_error *error);
