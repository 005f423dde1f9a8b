// The inputs of --together, as the columns of one job: the first is its input, and the others its companions.
#pragma once
#include "run/arrays.h"
#include "run/job.h"

typedef struct {
    gc_array array;
    gc_buffer name;
    gc_config config; // with this array as its input
    gc_input *input;  // NULL for a scalar
    size_t number;    // among the job's columns
} gc_named_column;

// Start from zero.
typedef struct {
    gc_buffer list;        // of gc_named_column, in order. A member with no axes is there, but is no column.
    gc_container *archive; // that they are members of, or NULL
    gc_companion *companions;
} gc_columns;

static inline size_t gc_columns_count(const gc_columns *columns) {
    return GC_COUNT(columns->list, gc_named_column);
}

static inline gc_named_column *gc_columns_at(const gc_columns *columns, size_t number) {
    return GC_ITEMS(columns->list, gc_named_column) + number;
}
