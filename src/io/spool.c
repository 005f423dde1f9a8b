#include "io/spool.h"

#include "base/bits.h"
#include "io/descriptor.h"
#include "io/file.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { STEP = 256 << 10 };

static const char *spool_directory(void) {
    const char *directory = getenv("TMPDIR");
    return directory && *directory ? directory : "/tmp";
}

static bool fail_spooling(gc_error *error) {
    return gc_fail(
        error, GC_IO_FAILED,
        "%s: cannot use a scratch file: %s; set TMPDIR to a directory with room, or use files and not pipes",
        gc_show_string(spool_directory()).text, strerror(errno));
}

int gc_spool_open(gc_error *error) {
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/gcompact-XXXXXX", spool_directory());
    // No signal may end the run while the file has a name.
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &before);
    const int fd = mkostemp(path, O_CLOEXEC);
    if (fd < 0)
        fail_spooling(error);
    else
        unlink(path);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return fd;
}

bool gc_spool_write(int spool, const void *bytes, size_t size, gc_error *error) {
    return gc_write_all(spool, bytes, size) || fail_spooling(error);
}

bool gc_spool_copy(int spool, uint64_t offset, uint64_t size, const gc_sink *sink, gc_error *error) {
    gc_buffer block = {0};
    bool ok = gc_buffer_reserve(&block, STEP, error);
    for (uint64_t done = 0; ok && done < size;) {
        const ssize_t count = pread(spool, block.data, gc_min(STEP, size - done), (off_t)(offset + done));
        if (count == 0) break;
        if (count < 0 && errno == EINTR) continue;
        ok = count > 0 ? gc_sink_write(sink, block.data, (size_t)count, error) : fail_spooling(error);
        done += (uint64_t)count;
    }
    gc_buffer_release(&block);
    return ok;
}

bool gc_spool_reader(gc_reader *reader, gc_error *error) {
    gc_source *original = reader->source, like = *original;
    if (original->fd >= 0) return true;
    const int spool = gc_spool_open(error);
    if (spool < 0) return false;
    like.start = reader->position;
    bool ok = lseek(spool, (off_t)like.start, SEEK_SET) >= 0 || fail_spooling(error);
    while (ok && !gc_reader_is_exhausted(reader)) {
        ok = gc_reader_peek(reader, STEP, error) &&
             gc_spool_write(spool, gc_reader_ahead(reader), gc_reader_ahead_size(reader), error);
        gc_reader_consume(reader, gc_reader_ahead_size(reader));
    }
    like.size = reader->position;
    gc_source *copy = gc_file_adopt(spool, &like, error);
    if (!copy) return false;
    original->methods->close(original, reader->position);
    gc_reader_stack(reader, copy);
    return ok;
}
