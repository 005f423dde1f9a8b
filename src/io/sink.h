// Where bytes go. A regular file is written under a temporary name, and renamed only when it is whole.
// They are compressed if its name says so.
#pragma once
#include "base/buffer.h"
#include "io/compression/codec.h"
#include "io/permissions.h"
#include "io/temporaries.h"

#include <sys/stat.h>

typedef struct {
    int fd;
    gc_shown name;
    struct stat status; // of what was there before
    bool existed, is_terminal;
    bool has_narrower_rights; // than the file that it replaces, whose group or access list it could not have
    gc_coder *packer;         // or NULL
    gc_buffer packed;         // its room
    char *target;
    char *temporary;             // NULL for a direct write
    gc_temporaries *temporaries; // which list that name, as:
    gc_temporary entry;
    gc_buffer *memory; // or NULL; a sink with nothing else set collects what is written there
} gc_sink;

// NULL or "-" is standard output. The audience is that of a new file. Returns NULL on failure.
gc_sink *gc_sink_open(const char *path, gc_audience audience, gc_temporaries *temporaries, gc_error *error);
bool gc_sink_write(const gc_sink *sink, const void *bytes, size_t size, gc_error *error);
// Where the next byte will go, if it can be written over later; else -1.
off_t gc_sink_tell(const gc_sink *sink);
bool gc_sink_fail(const gc_sink *sink, gc_error *error);
bool gc_sink_is_same(const gc_sink *a, const gc_sink *b);

// Closing can fail, so every sink is closed before any is published. `durable` waits for the disk.
bool gc_sink_close(gc_sink *sink, bool durable, gc_error *error);
// Renames them in order, once none is bound to fail. Signals wait meanwhile.
bool gc_sinks_publish(gc_sink *const sinks[], size_t count, gc_error *error);
// Removes whatever has not been published. The sink may be NULL.
void gc_sink_free(gc_sink *sink);
