// Bytes from a file or a stream, with a look ahead.
#pragma once
#include "base/buffer.h"

#include <sys/stat.h>

typedef struct {
    int fd;
    int wake; // an eventfd that ends a wait for a stream, or -1
    gc_shown name;
    struct stat status;
    bool is_seekable; // then any thread may read any part, and positions are file offsets
    uint64_t position, size;
    gc_buffer ahead; // bytes from `ahead_start` on have been read but not consumed
    size_t ahead_start;
    bool has_ended;  // nothing follows the bytes ahead
    bool has_paused; // the last read of a stream ran out of patience
} gc_reader;

// NULL or "-" is standard input. A source must be closed even if opening it failed.
bool gc_reader_open(gc_reader *source, const char *path, gc_error *error);
void gc_reader_close(gc_reader *source);

// Looks ahead until there are `size` bytes, or the input ends, or it pauses after giving at least one more.
bool gc_reader_peek(gc_reader *source, size_t size, gc_error *error);
// Likewise, but waits out pauses.
bool gc_reader_peek_all(gc_reader *source, size_t size, gc_error *error);

// The bytes ahead. A line feed that is not counted follows them, to stop scans.
static inline const char *gc_reader_ahead(const gc_reader *source) {
    return (const char *)source->ahead.data + source->ahead_start;
}

static inline size_t gc_reader_ahead_size(const gc_reader *source) {
    return source->ahead.size - source->ahead_start;
}

static inline bool gc_reader_is_exhausted(const gc_reader *source) {
    return source->has_ended && gc_reader_ahead_size(source) == 0;
}

// Passes over bytes that are ahead.
void gc_reader_consume(gc_reader *source, size_t size);
// Pass over any number of bytes or lines, and say how many there were.
bool gc_reader_skip_bytes(gc_reader *source, uint64_t size, uint64_t *skipped, gc_error *error);
bool gc_reader_skip_lines(gc_reader *source, uint64_t lines, uint64_t *skipped, gc_error *error);

// For a stream: reads up to `size` bytes, fewer at the end or a pause.
bool gc_reader_read(gc_reader *source, uint8_t *bytes, size_t size, size_t *got, gc_error *error);
// For a seekable source.
bool gc_reader_read_at(const gc_reader *source, uint8_t *bytes, size_t size, uint64_t offset,
                       gc_error *error);
void gc_reader_seek(gc_reader *source, uint64_t offset);
// Fails if it is shorter now than when it was opened.
bool gc_check_whole(const gc_reader *source, gc_error *error);

// From any thread: makes a stream seem to end.
void gc_reader_cancel(const gc_reader *source);
