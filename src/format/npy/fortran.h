// A Fortran-order array, read in logical (C) order through a memory map.
#pragma once
#include "format/npy/header.h"

typedef struct {
    void *map; // NULL if this is not in use
    size_t map_size;
    const uint8_t *data;
    size_t record_size;
    const gc_npy *npy;
} gc_fortran;

// Whether the order in the file differs from the logical one.
bool gc_needs_transposing(const gc_npy *npy);
// A stream is first copied to a scratch file, which then stands in for it.
bool gc_make_seekable(gc_reader *source, gc_error *error);
// The whole array must be there, from the source's position on.
bool gc_map_fortran(gc_fortran *array, const gc_reader *source, const gc_npy *npy, size_t record_size,
                    gc_error *error);
void gc_gather_fortran(const gc_fortran *array, uint64_t first_record, size_t count, uint8_t *out);
void gc_unmap_fortran(gc_fortran *array);
