#include "formats/pcd/lzf.h"

#include "base/bits.h"
#include "io/library.h"
#include "schema/detect/sniff.h"

#ifdef GC_LZF_LIBRARY
#if __has_include(<liblzf/lzf.h>)
#include <liblzf/lzf.h>
#else
#include <lzf.h> // where RPM systems have it
#endif
#include <stdlib.h>

#define CALLS(X) X(lzf_decompress)

typedef struct {
    CALLS(GC_CALL_POINTER)
} lzf_calls;

// Three bytes of LZF stand for 264 at most, and two for one at least.
enum { MOST_GROWTH = 88, MOST_WASTE = 2, SIZES_SIZE = 8 };

typedef struct {
    gc_source source;
    gc_reader packed;
    const gc_layout *stored;
    uint64_t points;
    gc_buffer columns;
} transposer;

GC_INLINE void spread(const uint8_t *column, size_t width, size_t count, size_t point_size, uint8_t *out) {
    for (size_t k = 0; k < count; k++)
        memcpy(out + k * point_size, column + k * width, width);
}

// `within` and `size` mark the bytes that are wanted of each point.
static void gather(const transposer *self, uint64_t first, size_t count, size_t within, size_t size,
                   uint8_t *out) {
    for (size_t k = 0; k < GC_COUNT(self->stored->fields, gc_field); k++) {
        const gc_field *field = GC_ITEMS(self->stored->fields, const gc_field) + k;
        const size_t width = field->items * gc_field_width(field);
        const size_t start = gc_max(within, field->offset),
                     end = gc_min(within + size, field->offset + width);
        if (start >= end) continue;
        const uint8_t *column =
            self->columns.data + self->points * field->offset + first * width + (start - field->offset);
        if (end - start == sizeof(float))
            spread(column, sizeof(float), count, size, out + (start - within));
        else
            spread(column, end - start, count, size, out + (start - within));
    }
}

static bool read_at(const gc_source *source, uint8_t *bytes, size_t size, uint64_t offset, gc_error *error) {
    (void)error;
    const transposer *self = (const transposer *)source;
    const size_t point_size = self->stored->size;
    for (size_t done = 0, part, count; done < size; done += count * part) {
        const size_t within = (offset + done) % point_size;
        part = gc_min(size - done, point_size - within);
        count = part == point_size ? (size - done) / point_size : 1;
        gather(self, (offset + done) / point_size, count, within, part, bytes + done);
    }
    return true;
}

static void close_transposer(gc_source *source, uint64_t position) {
    (void)position;
    transposer *self = (transposer *)source;
    gc_reader_close(&self->packed);
    gc_buffer_release(&self->columns);
    free(self);
}

static bool fail(const gc_reader *reader, const char *problem, gc_error *error) {
    return gc_fail(error, GC_BAD_DATA, "%s: the compressed points %s; copy or save the file again",
                   gc_reader_name(reader), problem);
}

// Memory is taken only as the bytes come, whatever the header claims.
static bool await_bytes(gc_reader *reader, size_t size, gc_error *error) {
    const bool may_fit = size <= reader->source->size - reader->position;
    while (may_fit && gc_reader_ahead_size(reader) < size && !reader->has_ended) {
        const size_t step =
            gc_reader_is_seekable(reader) ? size : 2 * gc_reader_ahead_size(reader) + (1 << 20);
        if (!gc_reader_peek(reader, gc_min(size, step), error)) return false;
    }
    return gc_reader_ahead_size(reader) >= size || fail(reader, "end early", error);
}

static bool unpack(transposer *self, gc_error *error) {
    gc_reader *reader = &self->packed;
    lzf_calls call;
    if (!gc_library_load(GC_LZF_LIBRARY, GC_CALL_NAMES(CALLS), &call, gc_reader_name(reader),
                         "binary_compressed PCD", error) ||
        !await_bytes(reader, SIZES_SIZE, error))
        return false;
    const uint64_t packed_size = gc_load_bits((const uint8_t *)gc_reader_ahead(reader), 4, false);
    const uint64_t size = gc_load_bits((const uint8_t *)gc_reader_ahead(reader) + 4, 4, false);
    gc_reader_consume(reader, SIZES_SIZE);
    if (self->points > UINT32_MAX / self->stored->size)
        return fail(reader, "would pass their limit of 4 GiB", error);
    if (size != self->source.size || size > MOST_GROWTH * packed_size || packed_size > MOST_WASTE * size)
        return fail(reader, "have sizes that don't suit the header", error);
    if (!await_bytes(reader, packed_size, error) || !gc_buffer_reset(&self->columns, size, error))
        return false;
    if (call.lzf_decompress(gc_reader_ahead(reader), (unsigned)packed_size, self->columns.data,
                            (unsigned)size) != size)
        return fail(reader, "are damaged", error);
    gc_reader_consume(reader, packed_size);
    return gc_sniff_skip_padding(reader, error) &&
           (gc_reader_is_exhausted(reader) || fail(reader, "are followed by other bytes", error));
}

bool gc_pcd_lzf_stack(gc_reader *reader, const gc_layout *stored, uint64_t points, gc_error *error) {
    static const gc_source_methods methods = {.read_at = read_at, .close = close_transposer};
    transposer *self = gc_allocate(1, sizeof *self, error);
    if (!self) return false;
    *self = (transposer){gc_source_above(reader->source, &methods), .stored = stored, .points = points};
    self->source.start = 0;
    self->source.size = points * stored->size;
    const bool ok = gc_reader_hand_over(reader, &self->packed, &self->source, error) && unpack(self, error);
    gc_buffer_release(&self->packed.ahead);
    return ok;
}
#else
bool gc_pcd_lzf_stack(gc_reader *reader, const gc_layout *stored, uint64_t points, gc_error *error) {
    (void)stored;
    (void)points;
    return gc_library_fail_absent("liblzf", gc_reader_name(reader), "binary_compressed PCD", error);
}
#endif
