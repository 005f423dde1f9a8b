// A source of bytes. A file or a pipe is at the bottom, and others may be stacked on it: each takes over the
// source below, and closes it in the end.
#pragma once
#include "base/buffer.h"

#include <stdint.h>
#include <sys/stat.h>

#define GC_UNLIMITED UINT64_MAX

typedef enum { GC_READ_FAILED, GC_READ_SOME, GC_READ_TIMED_OUT, GC_READ_ENDED } gc_read_result;

typedef struct gc_source gc_source;

// Compressed blocks that have been taken from a stream, and have yet to be unpacked.
typedef struct {
    gc_buffer packed;
    uint64_t position; // of those bytes, for messages
    uint8_t *destination;
    size_t size; // when unpacked; 0 if there are none
} gc_blocks;

// A stream has `read`, and a seekable source `read_at`.
typedef struct {
    // Adds the bytes read, from none to `size`, to *got. A negative timeout never runs out.
    gc_read_result (*read)(gc_source *self, uint8_t *bytes, size_t size, int timeout_ms, size_t *got,
                           gc_error *error);
    // From any thread. Reads exactly `size` bytes, all of them below the source's size.
    bool (*read_at)(const gc_source *self, uint8_t *bytes, size_t size, uint64_t offset, gc_error *error);
    // Optional, for a stream. Without waiting, takes those of the next `size` bytes that can be unpacked
    // later and from any thread. The blocks come empty, with their destination.
    bool (*take_blocks)(gc_source *self, size_t size, gc_blocks *blocks, gc_error *error);
    bool (*unpack_blocks)(const gc_source *self, const gc_blocks *blocks, gc_error *error);
    // Optional: checks the checksums that cover what has been read, reading on as far as they reach. Nothing
    // can be read from a stream after this.
    bool (*verify)(gc_source *self, gc_error *error);
    // Optional, and from any thread: makes a stream seem to end.
    void (*cancel)(gc_source *self);
    // `position` is how far the source was used.
    void (*close)(gc_source *self, uint64_t position);
} gc_source_methods;

struct gc_source {
    const gc_source_methods *methods;
    gc_shown name;
    uint64_t start, size;    // reading begins at `start`; a stream's size is GC_UNLIMITED
    struct stat file;        // of the file or pipe at the bottom
    int fd;                  // if offsets in this source are offsets in that file; else -1
    const char *compression; // the name of the one that this source, or one below, undoes; or NULL
};

// For a source on top of `below`, with its name and size.
static inline gc_source gc_source_above(const gc_source *below, const gc_source_methods *methods) {
    return (gc_source){methods, below->name, below->start, below->size, below->file, -1, below->compression};
}

static inline bool gc_source_verify(gc_source *source, gc_error *error) {
    return !source->methods->verify || source->methods->verify(source, error);
}
