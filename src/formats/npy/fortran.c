#include "formats/npy/fortran.h"

#include "base/bits.h"
#include "io/file.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/mman.h>

typedef struct {
    gc_source source;
    gc_source *file;
    uint8_t *map;
    const gc_npy *npy;
    size_t record_size;
} transposed;

bool gc_fortran_needs_transposing(const gc_npy *npy) {
    size_t long_axes = 0;
    for (size_t axis = 0; axis < npy->axes; axis++)
        long_axes += npy->shape[axis] > 1;
    return npy->is_fortran && long_axes > 1 && gc_npy_count(npy, 0) > 0;
}

// Copies `size` bytes of the array, from `first_byte` in logical order.
static void gather(const transposed *self, uint64_t first_byte, size_t size, uint8_t *out) {
    const uint64_t *shape = self->npy->shape;
    const size_t axes = self->npy->axes;
    uint64_t strides[GC_MAX_AXES], index[GC_MAX_AXES], offset = self->source.start,
                                                       record = first_byte / self->record_size;
    for (size_t axis = 0; axis < axes; axis++)
        strides[axis] = axis ? strides[axis - 1] * shape[axis - 1] : self->record_size;
    for (size_t axis = axes; axis-- > 0; record /= shape[axis]) {
        index[axis] = record % shape[axis];
        offset += index[axis] * strides[axis];
    }
    for (size_t within = first_byte % self->record_size; size > 0; within = 0) {
        const size_t part = gc_min(self->record_size - within, size);
        out = mempcpy(out, self->map + offset + within, part);
        size -= part;
        // Count up like an odometer, the last axis fastest.
        for (size_t axis = axes; axis-- > 0;) {
            offset += strides[axis];
            if (++index[axis] < shape[axis]) break;
            offset -= shape[axis] * strides[axis];
            index[axis] = 0;
        }
    }
}

static bool read_at(const gc_source *source, uint8_t *bytes, size_t size, uint64_t offset, gc_error *error) {
    const transposed *self = (const transposed *)source;
    const uint64_t array_end = source->start + gc_npy_count(self->npy, 0) * self->record_size;
    const size_t in_array = gc_min(size, array_end - gc_min(offset, array_end));
    gather(self, offset - source->start, in_array, bytes);
    memcpy(bytes + in_array, self->map + offset + in_array, size - in_array);
    // What is cut from the last page of a mapped file reads as zeros, with no signal.
    return gc_file_check_size(self->file, error);
}

static bool verify(gc_source *source, gc_error *error) {
    return gc_source_verify(((transposed *)source)->file, error);
}

static void close_transposed(gc_source *source, uint64_t position) {
    transposed *self = (transposed *)source;
    munmap(self->map, source->size);
    self->file->methods->close(self->file, position);
    free(self);
}

bool gc_fortran_stack(gc_reader *reader, const gc_npy *npy, size_t record_size, gc_error *error) {
    static const gc_source_methods methods = {
        .read_at = read_at, .verify = verify, .close = close_transposed};
    gc_source *file = reader->source;
    transposed *self = gc_allocate(1, sizeof *self, error);
    if (!self) return false;
    *self = (transposed){gc_source_above(file, &methods), file,
                         mmap(NULL, file->size, PROT_READ, MAP_SHARED, file->fd, 0), npy, record_size};
    if (self->map == MAP_FAILED) {
        gc_error_set(
            error, GC_IO_FAILED,
            "%s: cannot map this Fortran-order array: %s; save it in C order with numpy.ascontiguousarray",
            file->name.text, strerror(errno));
        free(self);
        return false;
    }
    self->source.start = reader->position;
    gc_reader_stack(reader, &self->source);
    return true;
}
