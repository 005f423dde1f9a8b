#include "io/reader.h"

#include "base/bits.h"
#include "base/host.h"

#include <string.h>

// Bytes that have come wait this long for more. After that the stream counts as paused.
static const double pause_seconds = 0.1;

enum { SKIP_STEP = 256 << 10 };

bool gc_reader_open(gc_reader *reader, gc_source *source, gc_error *error) {
    *reader = (gc_reader){0};
    if (!source) return false;
    gc_reader_stack(reader, source);
    return gc_buffer_reserve(&reader->ahead, 0, error);
}

void gc_reader_close(gc_reader *reader) {
    if (reader->source) reader->source->methods->close(reader->source, reader->position);
    gc_buffer_release(&reader->ahead);
}

void gc_reader_stack(gc_reader *reader, gc_source *above) {
    reader->source = above;
    reader->has_paused = false;
    gc_reader_seek(reader, above->start);
}

bool gc_reader_hand_over(gc_reader *reader, gc_reader *below, gc_source *above, gc_error *error) {
    *below = *reader;
    return gc_reader_open(reader, above, error);
}

void gc_reader_cancel(const gc_reader *reader) {
    if (reader->source->methods->cancel) reader->source->methods->cancel(reader->source);
}

static bool take_blocks(gc_reader *reader, uint8_t *bytes, size_t size, size_t *got, gc_blocks *blocks,
                        gc_error *error) {
    gc_source *source = reader->source;
    blocks->destination = bytes + *got;
    if (source->methods->take_blocks && !source->methods->take_blocks(source, size - *got, blocks, error))
        return false;
    *got += blocks->size;
    return true;
}

// Adds to *got. Waits without limit for the first byte, and then only briefly.
static bool read_stream(gc_reader *reader, uint8_t *bytes, size_t size, size_t *got, gc_blocks *blocks,
                        gc_error *error) {
    double deadline = gc_seconds() + pause_seconds;
    while (*got < size && !reader->has_ended) {
        if (blocks && !take_blocks(reader, bytes, size, got, blocks, error)) return false;
        if (blocks && blocks->size) break;
        const bool is_first = *got == 0;
        const double left = deadline - gc_seconds();
        gc_read_result result = GC_READ_TIMED_OUT;
        if (is_first || left > 0)
            result = reader->source->methods->read(reader->source, bytes + *got, size - *got,
                                                   is_first ? -1 : (int)(left * 1000), got, error);
        if (result == GC_READ_FAILED) return false;
        reader->has_ended = result == GC_READ_ENDED;
        reader->has_paused = result == GC_READ_TIMED_OUT;
        if (reader->has_paused) break;
        if (is_first) deadline = gc_seconds() + pause_seconds;
    }
    return true;
}

bool gc_reader_read_at(const gc_reader *reader, uint8_t *bytes, size_t size, uint64_t offset,
                       gc_error *error) {
    return reader->source->methods->read_at(reader->source, bytes, size, offset, error);
}

bool gc_reader_read(gc_reader *reader, uint8_t *bytes, size_t size, size_t *got, gc_blocks *blocks,
                    gc_error *error) {
    blocks->size = blocks->packed.size = 0;
    *got = gc_min(size, gc_reader_ahead_size(reader));
    memcpy(bytes, gc_reader_ahead(reader), *got);
    reader->ahead_start += *got;
    const bool ok = read_stream(reader, bytes, size, got, blocks, error);
    reader->position += *got;
    return ok;
}

bool gc_reader_unpack(const gc_reader *reader, const gc_blocks *blocks, gc_error *error) {
    return !blocks->size || reader->source->methods->unpack_blocks(reader->source, blocks, error);
}

static bool make_room_ahead(gc_reader *reader, size_t size, gc_error *error) {
    const size_t have = gc_reader_ahead_size(reader);
    memmove(reader->ahead.data, gc_reader_ahead(reader), have);
    reader->ahead.size = have;
    reader->ahead_start = 0;
    return gc_buffer_reserve(&reader->ahead, size, error);
}

bool gc_reader_peek(gc_reader *reader, size_t size, gc_error *error) {
    gc_buffer *ahead = &reader->ahead;
    const size_t have = gc_reader_ahead_size(reader);
    bool ok = true;
    if (have < size && !reader->has_ended) {
        size_t got = 0;
        size = gc_min(size, reader->source->size - reader->position);
        if (!make_room_ahead(reader, size, error)) return false;
        if (gc_reader_is_seekable(reader)) {
            got = size - have;
            ok = gc_reader_read_at(reader, ahead->data + have, got, reader->position + have, error);
            reader->has_ended = reader->position + size == reader->source->size;
        } else {
            ok = read_stream(reader, ahead->data + have, size - have, &got, NULL, error);
        }
        ahead->size += got;
    }
    ahead->data[ahead->size] = '\n';
    return ok;
}

bool gc_reader_peek_all(gc_reader *reader, size_t size, gc_error *error) {
    do {
        if (!gc_reader_peek(reader, size, error)) return false;
    } while (gc_reader_ahead_size(reader) < size && !reader->has_ended);
    return true;
}

gc_read_result gc_reader_peek_once(gc_reader *reader, size_t size, int timeout_ms, gc_error *error) {
    gc_buffer *ahead = &reader->ahead;
    if (gc_reader_is_seekable(reader) || reader->has_ended || gc_reader_ahead_size(reader) >= size)
        return !gc_reader_peek(reader, size, error) ? GC_READ_FAILED
               : reader->has_ended                  ? GC_READ_ENDED
                                                    : GC_READ_SOME;
    if (!make_room_ahead(reader, size, error)) return GC_READ_FAILED;
    const gc_read_result result = reader->source->methods->read(
        reader->source, ahead->data + ahead->size, size - ahead->size, timeout_ms, &ahead->size, error);
    reader->has_ended = result == GC_READ_ENDED;
    ahead->data[ahead->size] = '\n';
    return result;
}

void gc_reader_consume(gc_reader *reader, size_t size) {
    reader->ahead_start += size;
    reader->position += size;
}

void gc_reader_seek(gc_reader *reader, uint64_t offset) {
    reader->position = gc_min(offset, reader->source->size);
    reader->ahead.size = reader->ahead_start = 0;
    reader->has_ended = reader->position == reader->source->size;
}

bool gc_reader_skip_bytes(gc_reader *reader, uint64_t size, uint64_t *skipped, gc_error *error) {
    const uint64_t start = reader->position;
    if (size && gc_reader_is_seekable(reader))
        gc_reader_seek(reader, start + gc_min(size, reader->source->size));
    for (uint64_t left; (left = size - (reader->position - start)) && !gc_reader_is_exhausted(reader);) {
        if (!gc_reader_peek(reader, gc_min(left, SKIP_STEP), error)) return false;
        gc_reader_consume(reader, gc_min(left, gc_reader_ahead_size(reader)));
    }
    *skipped = reader->position - start;
    return true;
}

bool gc_reader_skip_lines(gc_reader *reader, uint64_t lines, uint64_t *skipped, gc_buffer *copy,
                          gc_error *error) {
    bool within_line = false;
    for (*skipped = 0; *skipped < lines;) {
        if (gc_reader_ahead_size(reader) == 0 && !gc_reader_peek(reader, SKIP_STEP, error)) return false;
        if (gc_reader_is_exhausted(reader)) {
            *skipped += within_line;
            break;
        }
        const char byte = *gc_reader_ahead(reader);
        gc_reader_consume(reader, 1);
        if (copy && !gc_buffer_append(copy, &byte, 1, error)) return false;
        if (byte == '\r' && !gc_reader_peek(reader, 1, error)) return false;
        within_line = byte != '\n' &&
                      (byte != '\r' || (gc_reader_ahead_size(reader) && *gc_reader_ahead(reader) == '\n'));
        *skipped += !within_line;
    }
    return true;
}
