#include "io/extent.h"

#include "base/bits.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    gc_source source;
    gc_reader *whole;
    gc_extent extent;
} extent_source;

bool gc_extent_check_end(const gc_reader *whole, uint64_t found, uint64_t promised, gc_error *error) {
    if (found < promised)
        return gc_fail(error, GC_BAD_DATA,
                       "%s: the header promises %" PRIu64 " bytes, but the file ends after %" PRIu64
                       "; copy or save it again",
                       gc_reader_name(whole), promised, found);
    return found == promised ||
           gc_fail(error, GC_BAD_DATA,
                   "%s: byte %" PRIu64 ": more bytes follow the last array; copy or save it again",
                   gc_reader_name(whole), promised);
}

static bool read_at(const gc_source *source, uint8_t *bytes, size_t size, uint64_t offset, gc_error *error) {
    return gc_reader_read_at(((const extent_source *)source)->whole, bytes, size, offset, error);
}

// Nothing after a fault in a stream can be trusted. Returns false.
static bool give_up(gc_reader *whole) {
    gc_reader_consume(whole, gc_reader_ahead_size(whole));
    whole->has_ended = true;
    return false;
}

// Goes to `offset`, or with `is_end` a byte further, to show that there is none.
static bool skip_to(gc_reader *whole, uint64_t offset, bool is_end, gc_error *error) {
    uint64_t skipped;
    return (gc_reader_skip_bytes(whole, offset - gc_min(offset, whole->position) + is_end, &skipped, error) &&
            gc_extent_check_end(whole, whole->position, offset, error)) ||
           give_up(whole);
}

// A caller that won't wait has bytes in hand. They are good, so the check is left to the next call.
static gc_read_result read_past_end(const extent_source *self, int timeout_ms, gc_error *error) {
    if (self->extent.end_of_whole == GC_UNLIMITED) return GC_READ_ENDED;
    if (timeout_ms >= 0) return GC_READ_TIMED_OUT;
    return skip_to(self->whole, self->extent.end_of_whole, true, error) ? GC_READ_ENDED : GC_READ_FAILED;
}

static gc_read_result read_some(gc_source *source, uint8_t *bytes, size_t size, int timeout_ms, size_t *got,
                                gc_error *error) {
    const extent_source *self = (const extent_source *)source;
    gc_reader *whole = self->whole;
    const uint64_t end = self->extent.offset + self->extent.size, left = end - gc_min(end, whole->position);
    if (left == 0) return read_past_end(self, timeout_ms, error);
    if (gc_reader_is_exhausted(whole)) return GC_READ_ENDED;

    size = gc_min(size, left);
    size_t count = gc_min(size, gc_reader_ahead_size(whole));
    gc_read_result result = GC_READ_SOME;
    if (count) {
        memcpy(bytes, gc_reader_ahead(whole), count);
        gc_reader_consume(whole, count);
    } else {
        result = whole->source->methods->read(whole->source, bytes, size, timeout_ms, &count, error);
        whole->position += count;
        whole->has_ended = result == GC_READ_ENDED || result == GC_READ_FAILED;
    }
    *got += count;
    return result == GC_READ_ENDED ? GC_READ_SOME : result;
}

static bool verify(gc_source *source, gc_error *error) {
    return gc_source_verify(((extent_source *)source)->whole->source, error);
}

static void close_extent(gc_source *source, uint64_t position) {
    (void)position;
    free(source);
}

gc_source *gc_extent_open(gc_reader *whole, gc_extent extent, gc_shown name, gc_error *error) {
    // A stream can't be cancelled, since later extents need it.
    static const gc_source_methods of_stream = {.read = read_some, .verify = verify, .close = close_extent},
                                   of_file = {.read_at = read_at, .close = close_extent};
    const bool is_seekable = gc_reader_is_seekable(whole);
    if (!is_seekable && !skip_to(whole, extent.offset, false, error)) return NULL;
    extent_source *self = gc_allocate(1, sizeof *self, error);
    if (!self) return NULL;
    *self =
        (extent_source){gc_source_above(whole->source, is_seekable ? &of_file : &of_stream), whole, extent};
    self->source.name = name;
    self->source.start = extent.offset;
    if (is_seekable) {
        self->source.size = extent.offset + extent.size;
        self->source.fd = whole->source->fd;
    }
    return &self->source;
}
