// A position in a source, with a look ahead.
#pragma once
#include "base/buffer.h"
#include "io/source.h"

typedef struct {
    gc_source *source;
    uint64_t position;
    gc_buffer ahead; // bytes from `ahead_start` on have been read but not consumed
    size_t ahead_start;
    bool has_ended;  // nothing follows the bytes ahead
    bool has_paused; // the last read of a stream timed out
} gc_reader;

// Takes over the source, which is NULL if opening that failed. A reader must be closed even if this fails.
bool gc_reader_open(gc_reader *reader, gc_source *source, gc_error *error);
void gc_reader_close(gc_reader *reader);
// Goes on from the start of `above`, which has taken over the reader's source.
void gc_reader_stack(gc_reader *reader, gc_source *above);
// Likewise, for a source that reads through a reader of its own: `below` takes this one's place, with the
// bytes ahead.
bool gc_reader_hand_over(gc_reader *reader, gc_reader *below, gc_source *above, gc_error *error);

static inline const char *gc_reader_name(const gc_reader *reader) {
    return reader->source->name.text;
}

static inline bool gc_reader_is_seekable(const gc_reader *reader) {
    return reader->source->methods->read_at != NULL;
}

// Looks ahead until there are `size` bytes, or the input ends, or it pauses after giving at least one more.
bool gc_reader_peek(gc_reader *reader, size_t size, gc_error *error);
// Likewise, but waits out pauses.
bool gc_reader_peek_all(gc_reader *reader, size_t size, gc_error *error);
// Likewise, but with one read that waits no longer than this; for a source that stands on the reader.
gc_read_result gc_reader_peek_once(gc_reader *reader, size_t size, int timeout_ms, gc_error *error);

// The bytes ahead. A line feed that is not counted follows them, to stop scans.
static inline const char *gc_reader_ahead(const gc_reader *reader) {
    return (const char *)reader->ahead.data + reader->ahead_start;
}

static inline size_t gc_reader_ahead_size(const gc_reader *reader) {
    return reader->ahead.size - reader->ahead_start;
}

static inline bool gc_reader_is_exhausted(const gc_reader *reader) {
    return reader->has_ended && gc_reader_ahead_size(reader) == 0;
}

// Passes over bytes that are ahead.
void gc_reader_consume(gc_reader *reader, size_t size);
// Pass over any number of bytes or lines, and say how many there were. The lines are added to `copy`, unless
// it is NULL.
bool gc_reader_skip_bytes(gc_reader *reader, uint64_t size, uint64_t *skipped, gc_error *error);
bool gc_reader_skip_lines(gc_reader *reader, uint64_t lines, uint64_t *skipped, gc_buffer *copy,
                          gc_error *error);

// For a stream: reads up to `size` bytes, fewer at the end or a pause. It also stops after `blocks`, the last
// of those bytes, which are not there until they have been unpacked.
bool gc_reader_read(gc_reader *reader, uint8_t *bytes, size_t size, size_t *got, gc_blocks *blocks,
                    gc_error *error);
// From any thread.
bool gc_reader_unpack(const gc_reader *reader, const gc_blocks *blocks, gc_error *error);
// For a seekable source.
bool gc_reader_read_at(const gc_reader *reader, uint8_t *bytes, size_t size, uint64_t offset,
                       gc_error *error);
void gc_reader_seek(gc_reader *reader, uint64_t offset);

// From any thread: makes a stream seem to end.
void gc_reader_cancel(const gc_reader *reader);
