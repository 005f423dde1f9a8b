#include "io/compression/decompress.h"

#include "io/compression/gzip.h"

#include <stdlib.h>

enum { READ_SIZE = 256 << 10 };

typedef struct {
    gc_source source;
    gc_reader packed;
    gc_coder *coder;
    bool needs_input;        // the coder has given all that it can
    bool has_unchecked;      // it has given bytes since the last checksum
    gc_coder_status failure; // GC_CODER_GOING until there is one
} decompressor;

static gc_flow flow_to(const gc_reader *packed, uint8_t *out, size_t out_size) {
    return (gc_flow){(const uint8_t *)gc_reader_ahead(packed), gc_reader_ahead_size(packed), out, out_size,
                     packed->has_ended};
}

static gc_read_result fail(const decompressor *self, gc_coder_status status, uint64_t position,
                           gc_error *error) {
    gc_coder_fail(status, self->source.name.text, self->source.compression, position, error);
    return GC_READ_FAILED;
}

static gc_read_result read_some(gc_source *source, uint8_t *bytes, size_t size, int timeout_ms, size_t *got,
                                gc_error *error) {
    decompressor *self = (decompressor *)source;
    gc_reader *packed = &self->packed;
    if (gc_coder_has_failed(self->failure)) return fail(self, self->failure, packed->position, error);
    if (self->needs_input && !gc_reader_ahead_size(packed)) {
        const gc_read_result result = gc_reader_peek_once(packed, READ_SIZE, timeout_ms, error);
        if (result == GC_READ_FAILED || !(gc_reader_ahead_size(packed) || packed->has_ended)) return result;
    }
    gc_flow flow = flow_to(packed, bytes, size);
    const size_t offered = flow.in_size;
    const gc_coder_status status = self->coder->step(self->coder, &flow);
    gc_reader_consume(packed, offered - flow.in_size);
    self->has_unchecked |= flow.out_size < size;
    if (gc_coder_has_failed(status)) return fail(self, self->failure = status, packed->position, error);
    self->has_unchecked &= status == GC_CODER_GOING;
    *got += size - flow.out_size;
    self->needs_input = flow.out_size > 0;
    if (offered || flow.out_size < size || !flow.is_last) return GC_READ_SOME;
    if (status == GC_CODER_WHOLE) return GC_READ_ENDED;
    // A caller that won't wait has bytes in hand. They are good, so the early end is told to the next call.
    return timeout_ms < 0 ? fail(self, status, packed->position, error) : GC_READ_TIMED_OUT;
}

// The packed bytes are bounded as well, since a large block may hold next to nothing.
static bool take_blocks(gc_source *source, size_t size, gc_blocks *blocks, gc_error *error) {
    decompressor *self = (decompressor *)source;
    gc_reader *packed = &self->packed;
    blocks->position = packed->position;
    while (self->coder->skip_block && blocks->packed.size < size) {
        if (gc_reader_ahead_size(packed) < READ_SIZE / 4 &&
            gc_reader_peek_once(packed, READ_SIZE, 0, error) == GC_READ_FAILED)
            return false;
        gc_flow flow = flow_to(packed, blocks->destination + blocks->size, size - blocks->size);
        if (!self->coder->skip_block(self->coder, &flow)) break;
        const size_t taken = gc_reader_ahead_size(packed) - flow.in_size;
        if (!gc_buffer_append(&blocks->packed, gc_reader_ahead(packed), taken, error)) return false;
        gc_reader_consume(packed, taken);
        blocks->size = size - flow.out_size;
    }
    return true;
}

static bool unpack_blocks(const gc_source *source, const gc_blocks *blocks, gc_error *error) {
    const decompressor *self = (const decompressor *)source;
    gc_flow flow = {blocks->packed.data, blocks->packed.size, blocks->destination, blocks->size, true};
    const gc_coder_status status = self->coder->unpack_blocks(self->coder, &flow);
    if (status != GC_CODER_WHOLE)
        fail(self, status, blocks->position + blocks->packed.size - flow.in_size, error);
    return status == GC_CODER_WHOLE;
}

static bool verify(gc_source *source, gc_error *error) {
    const decompressor *self = (const decompressor *)source;
    gc_buffer unwanted = {0};
    bool ok = !self->has_unchecked || gc_buffer_reset(&unwanted, READ_SIZE, error);
    while (ok && self->has_unchecked)
        ok = read_some(source, unwanted.data, unwanted.size, -1, &(size_t){0}, error) != GC_READ_FAILED;
    gc_buffer_release(&unwanted);
    return ok;
}

static void cancel(gc_source *source) {
    gc_reader_cancel(&((decompressor *)source)->packed);
}

static void close_decompressor(gc_source *source, uint64_t position) {
    (void)position;
    decompressor *self = (decompressor *)source;
    gc_reader_close(&self->packed);
    self->coder->close(self->coder);
    free(self);
}

// Takes over the coder, which is NULL if opening that failed.
static bool stack(gc_reader *reader, gc_coder *coder, const char *name, gc_error *error) {
    static const gc_source_methods methods = {.read = read_some,
                                              .take_blocks = take_blocks,
                                              .unpack_blocks = unpack_blocks,
                                              .verify = verify,
                                              .cancel = cancel,
                                              .close = close_decompressor};
    if (!coder) return false;
    decompressor *self = gc_allocate(1, sizeof *self, error);
    if (!self) {
        coder->close(coder);
        return false;
    }
    *self = (decompressor){gc_source_above(reader->source, &methods), .coder = coder, .needs_input = true};
    self->source.start = 0;
    self->source.size = GC_UNLIMITED;
    self->source.compression = name;
    return gc_reader_hand_over(reader, &self->packed, &self->source, error);
}

bool gc_decompress_stack(gc_reader *reader, const gc_codec *codec, gc_error *error) {
    return stack(reader, codec->open(GC_UNPACK, gc_reader_name(reader), error), codec->name, error);
}

bool gc_inflate_stack(gc_reader *reader, uint64_t size, uint32_t crc, gc_error *error) {
    return stack(reader, gc_inflater_open(size, crc, gc_reader_name(reader), error), "deflate", error);
}
