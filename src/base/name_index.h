// Finds names among many in constant time. It holds their numbers alone: the caller keeps the names, and
// compares each candidate. Names that differ only in case are candidates for each other.
#pragma once
#include "base/buffer.h"

#define GC_NO_NAME SIZE_MAX

// Start from zero.
typedef struct {
    gc_buffer entries, buckets;
} gc_name_index;

// Names are numbered from 0 as they are added.
bool gc_name_index_add(gc_name_index *index, const char *name, size_t length, gc_error *error);
// Forgets all but the first `count`.
void gc_name_index_truncate(gc_name_index *index, size_t count);
void gc_name_index_release(gc_name_index *index);

// The candidates come latest first, and end with GC_NO_NAME.
size_t gc_name_index_first(const gc_name_index *index, const char *name, size_t length);
size_t gc_name_index_next(const gc_name_index *index, size_t number);
