// The header of NumPy's .npy format, as numpy.lib.format describes it.
#pragma once
#include "base/layout.h"
#include "io/reader.h"

enum { GC_MAX_NPY_HEADER = 1 << 20 };

// What a header may describe. Each includes those before it; the size of objects is not their real one.
typedef enum { GC_NPY_NUMBERS, GC_NPY_STRINGS, GC_NPY_OBJECTS } gc_npy_kinds;

typedef struct {
    gc_npy_kinds takes; // set before reading
    gc_buffer descr;    // the Python literal for the type, as it was spelled
    bool is_utf8;       // else Latin-1
    bool is_fortran;
    size_t axes;
    uint64_t shape[GC_MAX_AXES];
} gc_npy;

// Consumes the header. The array's size in bytes is known to fit in 63 bits.
bool gc_npy_read_header(gc_reader *reader, gc_npy *npy, gc_layout *layout, gc_error *error);
// Likewise, but leaves the header's `size` bytes ahead.
bool gc_npy_peek_header(gc_reader *reader, gc_npy *npy, gc_layout *layout, size_t *size, gc_error *error);
// Parses the dictionary alone; its error has no place. `is_utf8` must be set.
bool gc_npy_parse_dictionary(const char *text, size_t length, gc_npy *npy, gc_layout *layout,
                             gc_error *error);
// The product of the lengths from `first_axis` on.
uint64_t gc_npy_count(const gc_npy *npy, size_t first_axis);

// The type and shape with which to write elements of this layout; the first length is left for the writer.
// A record of one field is a plain array if that has no name, or if it `drops_lone_name`.
bool gc_npy_describe(const gc_layout *layout, bool drops_lone_name, gc_npy *npy, gc_error *error);

// The header's size doesn't depend on the first length, so it can be rewritten in place.
bool gc_npy_format_header(const gc_npy *npy, gc_buffer *header, gc_error *error);
