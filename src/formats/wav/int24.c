#include "formats/wav/int24.h"

#include "base/bits.h"

#include <stdlib.h>
#include <string.h>

enum { NARROW = 3, WIDE = 4, STEP = 32 << 10 }; // the step is in samples

typedef struct {
    gc_source source;
    gc_reader stored;
    uint64_t samples; // for a stream, those that are left
    size_t given;     // of a stream's next sample, in bytes
    bool big_endian;
} widener;

// Reads a byte past the sample.
GC_INLINE int32_t widen_one(const uint8_t *sample, bool big_endian) {
    uint32_t bits;
    memcpy(&bits, sample, sizeof bits);
    return (int32_t)(big_endian ? __builtin_bswap32(bits) : bits << 8) >> 8;
}

GC_INLINE void widen_whole(const uint8_t *samples, size_t count, bool big_endian, uint8_t *out) {
    for (size_t k = 0; k < count; k++)
        memcpy(out + WIDE * k, &(int32_t){widen_one(samples + NARROW * k, big_endian)}, WIDE);
}

// Gives `size` bytes, from `within` the first sample on.
static void widen(const uint8_t *samples, bool big_endian, size_t within, size_t size, uint8_t *out) {
    while (size) {
        const size_t whole = within ? 0 : size / WIDE,
                     part = whole ? whole * WIDE : gc_min(size, WIDE - within);
        if (!whole)
            memcpy(out, (const uint8_t *)&(int32_t){widen_one(samples, big_endian)} + within, part);
        else if (big_endian)
            widen_whole(samples, whole, true, out);
        else
            widen_whole(samples, whole, false, out);
        samples += NARROW * gc_max(whole, 1);
        out += part;
        size -= part;
        within = 0;
    }
}

static bool read_at(const gc_source *source, uint8_t *bytes, size_t size, uint64_t offset, gc_error *error) {
    const widener *self = (const widener *)source;
    uint8_t samples[NARROW * STEP + 1];
    uint64_t at = offset - source->start;
    for (size_t part; size && at < WIDE * self->samples; at += part, bytes += part, size -= part) {
        const size_t within = at % WIDE;
        part = gc_min(gc_min(size, WIDE * self->samples - at), (size_t)WIDE * STEP - within);
        const size_t stored_size = NARROW * gc_divide_up(within + part, WIDE);
        if (!gc_reader_read_at(&self->stored, samples, stored_size, source->start + at / WIDE * NARROW,
                               error))
            return false;
        samples[stored_size] = 0;
        widen(samples, self->big_endian, within, part, bytes);
    }
    return !size || gc_reader_read_at(&self->stored, bytes, size, source->start + at - self->samples, error);
}

static gc_read_result read_some(gc_source *source, uint8_t *bytes, size_t size, int timeout_ms, size_t *got,
                                gc_error *error) {
    widener *self = (widener *)source;
    gc_reader *stored = &self->stored;
    const size_t least = self->samples ? NARROW : 1;
    if (gc_reader_ahead_size(stored) < least) {
        const gc_read_result result = gc_reader_peek_once(stored, (size_t)NARROW * STEP, timeout_ms, error);
        if (result == GC_READ_FAILED || gc_reader_is_exhausted(stored)) return result;
        if (gc_reader_ahead_size(stored) < least && !stored->has_ended) return result;
    }
    const uint8_t *ahead = (const uint8_t *)gc_reader_ahead(stored);
    const size_t samples = gc_min(self->samples, gc_reader_ahead_size(stored) / NARROW);
    size = gc_min(size, samples ? WIDE * samples - self->given : gc_reader_ahead_size(stored));
    if (samples) {
        widen(ahead, self->big_endian, self->given, size, bytes);
        const size_t finished = (self->given + size) / WIDE;
        self->given = (self->given + size) % WIDE;
        self->samples -= finished;
        gc_reader_consume(stored, NARROW * finished);
    } else {
        memcpy(bytes, ahead, size);
        gc_reader_consume(stored, size);
    }
    *got += size;
    return GC_READ_SOME;
}

static bool verify(gc_source *source, gc_error *error) {
    return gc_source_verify(((widener *)source)->stored.source, error);
}

static void cancel(gc_source *source) {
    gc_reader_cancel(&((widener *)source)->stored);
}

static void close_widener(gc_source *source, uint64_t position) {
    widener *self = (widener *)source;
    if (gc_reader_is_seekable(&self->stored))
        gc_reader_seek(&self->stored, position - gc_min((position - source->start) / WIDE, self->samples));
    gc_reader_close(&self->stored);
    free(self);
}

bool gc_int24_stack(gc_reader *reader, uint64_t samples, bool big_endian, gc_error *error) {
    static const gc_source_methods of_file = {.read_at = read_at, .close = close_widener},
                                   of_stream = {.read = read_some,
                                                .verify = verify,
                                                .cancel = cancel,
                                                .close = close_widener};
    const bool is_seekable = gc_reader_is_seekable(reader);
    widener *self = gc_allocate(1, sizeof *self, error);
    if (!self) return false;
    *self = (widener){gc_source_above(reader->source, is_seekable ? &of_file : &of_stream),
                      .samples = samples, .big_endian = big_endian};
    self->source.start = reader->position;
    if (is_seekable) {
        self->samples = gc_min(samples, (self->source.size - reader->position) / NARROW);
        self->source.size += self->samples;
    }
    return gc_reader_hand_over(reader, &self->stored, &self->source, error);
}
