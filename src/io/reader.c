#include "io/reader.h"

#include "base/bits.h"
#include "base/host.h"
#include "io/descriptor.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <poll.h>
#include <string.h>
#include <sys/eventfd.h>
#include <unistd.h>

// How long bytes that have come may wait for more.
static const double pause_seconds = 0.1;

enum { SKIP_STEP = 256 << 10 };

static bool fail_reading(const gc_reader *source, gc_error *error) {
    return gc_fail(error, "%s: cannot read: %s; check the file and its disk", source->name.text,
                   strerror(errno));
}

// The number of bytes read, which is less than `size` only at the end; -1 on failure.
static ssize_t read_fully_at(int fd, uint8_t *bytes, size_t size, uint64_t offset) {
    size_t got = 0;
    while (got < size) {
        const ssize_t count = pread(fd, bytes + got, size - got, (off_t)(offset + got));
        if (count == 0) break;
        if (count < 0 && errno != EINTR) return -1;
        if (count > 0) got += (size_t)count;
    }
    return (ssize_t)got;
}

// Files under /proc and /sys give a size of 0 or one page whatever they hold, and are read as streams.
static bool check_size(gc_reader *source, off_t size, gc_error *error) {
    uint8_t page[4096 + 1];
    if (size >= (off_t)sizeof page) return true;
    const ssize_t found = read_fully_at(source->fd, page, sizeof page, 0);
    source->is_seekable = found == size;
    return found >= 0 || errno == ESPIPE || errno == EINVAL || fail_reading(source, error);
}

bool gc_reader_open(gc_reader *source, const char *path, gc_error *error) {
    const bool is_standard = !path || strcmp(path, "-") == 0;
    *source = (gc_reader){
        .wake = -1, .name = gc_show_string(is_standard ? "(standard input)" : path), .size = UINT64_MAX};
    source->fd =
        is_standard ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0) : open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY);
    if (source->fd < 0 || fstat(source->fd, &source->status) != 0)
        return gc_fail(error, "%s: cannot open: %s; check the name and its permissions", source->name.text,
                       strerror(errno));
    if (S_ISDIR(source->status.st_mode))
        return gc_fail(error, "%s: is a directory; name a file in it", source->name.text);

    const bool is_block = S_ISBLK(source->status.st_mode);
    const off_t start = is_block || S_ISREG(source->status.st_mode) ? lseek(source->fd, 0, SEEK_CUR) : -1;
    const off_t size = is_block ? lseek(source->fd, 0, SEEK_END) : source->status.st_size;
    source->is_seekable = start >= 0;
    if (source->is_seekable && !check_size(source, size, error)) return false;
    if (source->is_seekable) {
        source->size = (uint64_t)size;
        gc_reader_seek(source, (uint64_t)start);
    } else {
        gc_widen_pipe(source->fd);
        source->wake = eventfd(0, EFD_CLOEXEC);
        if (source->wake < 0) return fail_reading(source, error);
    }
    return gc_buffer_reserve(&source->ahead, 0, error);
}

void gc_reader_close(gc_reader *source) {
    // A standard input is left where reading stopped, for the script's next command.
    if (source->is_seekable) lseek(source->fd, (off_t)source->position, SEEK_SET);
    if (source->fd >= 0) close(source->fd);
    if (source->wake >= 0) close(source->wake);
    gc_buffer_release(&source->ahead);
}

void gc_reader_cancel(const gc_reader *source) {
    if (source->wake >= 0) eventfd_write(source->wake, 1);
}

// Adds to *got. Waits without limit for the first byte, and then only briefly.
static bool read_stream(gc_reader *source, uint8_t *bytes, size_t size, size_t *got, gc_error *error) {
    double deadline = gc_seconds() + pause_seconds;
    while (*got < size && !source->has_ended) {
        const double left = deadline - gc_seconds();
        struct pollfd waits[] = {{source->fd, POLLIN, 0}, {source->wake, POLLIN, 0}};
        const int ready = !*got ? poll(waits, 2, -1) : left > 0 ? poll(waits, 2, (int)(left * 1000)) : 0;
        source->has_paused = ready == 0;
        if (source->has_paused) break;
        const ssize_t count = ready < 0          ? -1
                              : waits[1].revents ? 0
                                                 : read(source->fd, bytes + *got, size - *got);
        if (count < 0 && (errno == EINTR || errno == EAGAIN)) continue;
        if (count < 0) return fail_reading(source, error);
        if (!*got) deadline = gc_seconds() + pause_seconds;
        source->has_ended = count == 0;
        *got += (size_t)count;
    }
    return true;
}

bool gc_reader_read(gc_reader *source, uint8_t *bytes, size_t size, size_t *got, gc_error *error) {
    *got = gc_min(size, gc_reader_ahead_size(source));
    memcpy(bytes, gc_reader_ahead(source), *got);
    source->ahead_start += *got;
    const bool ok = read_stream(source, bytes, size, got, error);
    source->position += *got;
    return ok;
}

static bool fail_shrinking(const gc_reader *source, uint64_t offset, gc_error *error) {
    return gc_fail(error,
                   "%s: byte %" PRIu64
                   ": the file shrank while it was being read; run again when nothing is changing it",
                   source->name.text, offset);
}

bool gc_reader_read_at(const gc_reader *source, uint8_t *bytes, size_t size, uint64_t offset,
                       gc_error *error) {
    const ssize_t got = read_fully_at(source->fd, bytes, size, offset);
    if (got < 0) return fail_reading(source, error);
    return (size_t)got == size || fail_shrinking(source, offset + (uint64_t)got, error);
}

bool gc_check_whole(const gc_reader *source, gc_error *error) {
    const off_t size = lseek(source->fd, 0, SEEK_END);
    if (size < 0) return fail_reading(source, error);
    return (uint64_t)size >= source->size || fail_shrinking(source, (uint64_t)size, error);
}

bool gc_reader_peek(gc_reader *source, size_t size, gc_error *error) {
    gc_buffer *ahead = &source->ahead;
    const size_t have = gc_reader_ahead_size(source);
    bool ok = true;
    if (have < size && !source->has_ended) {
        memmove(ahead->data, gc_reader_ahead(source), have);
        ahead->size = have;
        source->ahead_start = 0;
        size_t got = 0;
        size = gc_min(size, source->size - source->position);
        if (!gc_buffer_reserve(ahead, size, error)) return false;
        if (source->is_seekable) {
            got = size - have;
            ok = gc_reader_read_at(source, ahead->data + have, got, source->position + have, error);
            source->has_ended = source->position + size == source->size;
        } else {
            ok = read_stream(source, ahead->data + have, size - have, &got, error);
        }
        ahead->size += got;
    }
    ahead->data[ahead->size] = '\n';
    return ok;
}

bool gc_reader_peek_all(gc_reader *source, size_t size, gc_error *error) {
    do {
        if (!gc_reader_peek(source, size, error)) return false;
    } while (gc_reader_ahead_size(source) < size && !source->has_ended);
    return true;
}

void gc_reader_consume(gc_reader *source, size_t size) {
    source->ahead_start += size;
    source->position += size;
}

void gc_reader_seek(gc_reader *source, uint64_t offset) {
    source->position = gc_min(offset, source->size);
    source->ahead.size = source->ahead_start = 0;
    source->has_ended = source->position == source->size;
}

bool gc_reader_skip_bytes(gc_reader *source, uint64_t size, uint64_t *skipped, gc_error *error) {
    const uint64_t start = source->position;
    if (source->is_seekable) gc_reader_seek(source, start + gc_min(size, source->size));
    for (uint64_t left; (left = size - (source->position - start)) && !gc_reader_is_exhausted(source);) {
        if (!gc_reader_peek(source, gc_min(left, SKIP_STEP), error)) return false;
        gc_reader_consume(source, gc_min(left, gc_reader_ahead_size(source)));
    }
    *skipped = source->position - start;
    return true;
}

bool gc_reader_skip_lines(gc_reader *source, uint64_t lines, uint64_t *skipped, gc_error *error) {
    bool within_line = false;
    for (*skipped = 0; *skipped < lines;) {
        if (gc_reader_ahead_size(source) == 0 && !gc_reader_peek(source, SKIP_STEP, error)) return false;
        if (gc_reader_is_exhausted(source)) {
            *skipped += within_line;
            break;
        }
        const char byte = *gc_reader_ahead(source);
        gc_reader_consume(source, 1);
        if (byte == '\r' && !gc_reader_peek(source, 1, error)) return false;
        within_line = byte != '\n' &&
                      (byte != '\r' || (gc_reader_ahead_size(source) && *gc_reader_ahead(source) == '\n'));
        *skipped += !within_line;
    }
    return true;
}
