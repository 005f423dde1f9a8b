#include "format/npy/fortran.h"

#include "io/descriptor.h"

#include <errno.h>
#include <sys/mman.h>
#include <unistd.h>

bool gc_needs_transposing(const gc_npy *npy) {
    size_t long_axes = 0;
    for (size_t axis = 0; axis < npy->axes; axis++)
        long_axes += npy->shape[axis] > 1;
    return npy->is_fortran && long_axes > 1 && gc_npy_count(npy, 0) > 0;
}

bool gc_make_seekable(gc_reader *source, gc_error *error) {
    if (source->is_seekable) return true;
    const int spool = gc_spool_open(error);
    if (spool < 0) return false;
    const uint64_t start = source->position;
    bool ok = lseek(spool, (off_t)start, SEEK_SET) >= 0 || gc_spool_fail(error);
    while (ok && !gc_reader_is_exhausted(source)) {
        ok = gc_reader_peek(source, 1 << 20, error) &&
             (gc_write_all(spool, gc_reader_ahead(source), gc_reader_ahead_size(source)) ||
              gc_spool_fail(error));
        gc_reader_consume(source, gc_reader_ahead_size(source));
    }
    close(source->fd);
    source->fd = spool;
    source->is_seekable = true;
    source->size = source->position;
    gc_reader_seek(source, start);
    return ok;
}

bool gc_map_fortran(gc_fortran *array, const gc_reader *source, const gc_npy *npy, size_t record_size,
                    gc_error *error) {
    uint8_t *map = mmap(NULL, source->size, PROT_READ, MAP_SHARED, source->fd, 0);
    if (map == MAP_FAILED)
        return gc_fail(
            error,
            "%s: cannot map this Fortran-order array: %s; save it in C order with numpy.ascontiguousarray",
            source->name.text, strerror(errno));
    *array = (gc_fortran){map, source->size, map + source->position, record_size, npy};
    return true;
}

void gc_gather_fortran(const gc_fortran *array, uint64_t first_record, size_t count, uint8_t *out) {
    const uint64_t *shape = array->npy->shape;
    const size_t axes = array->npy->axes, size = array->record_size;
    uint64_t strides[GC_MAX_AXES], index[GC_MAX_AXES], offset = 0;
    for (size_t axis = 0; axis < axes; axis++)
        strides[axis] = axis ? strides[axis - 1] * shape[axis - 1] : size;
    for (size_t axis = axes; axis-- > 0; first_record /= shape[axis]) {
        index[axis] = first_record % shape[axis];
        offset += index[axis] * strides[axis];
    }
    for (; count > 0; count--, out += size) {
        memcpy(out, array->data + offset, size);
        // Count up like an odometer, the last axis fastest.
        for (size_t axis = axes; axis-- > 0;) {
            offset += strides[axis];
            if (++index[axis] < shape[axis]) break;
            offset -= shape[axis] * strides[axis];
            index[axis] = 0;
        }
    }
}

void gc_unmap_fortran(gc_fortran *array) {
    if (array->map) munmap(array->map, array->map_size);
    array->map = NULL;
}
