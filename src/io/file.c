#include "io/file.h"

#include "base/buffer.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

bool gc_path_is_standard(const char *path) {
    return !path || strcmp(path, "-") == 0;
}

const char *gc_file_name(const char *path) {
    return gc_path_is_standard(path) ? "(standard input)" : path;
}

bool gc_file_status(const char *path, struct stat *status) {
    return (gc_path_is_standard(path) ? fstat(STDIN_FILENO, status) : stat(path, status)) == 0;
}

bool gc_file_fail_reading(const gc_source *source, gc_error *error) {
    return gc_fail(error, GC_IO_FAILED, "%s: cannot read: %s; check the file and its disk", source->name.text,
                   strerror(errno));
}

static bool fail_shrinking(const gc_source *source, uint64_t offset, gc_error *error) {
    return gc_fail(error, GC_IO_FAILED,
                   "%s: byte %" PRIu64
                   ": the file shrank while it was being read; run again when nothing is changing it",
                   source->name.text, offset);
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

static bool read_at(const gc_source *self, uint8_t *bytes, size_t size, uint64_t offset, gc_error *error) {
    const ssize_t got = read_fully_at(self->fd, bytes, size, offset);
    if (got < 0) return gc_file_fail_reading(self, error);
    return (size_t)got == size || fail_shrinking(self, offset + (uint64_t)got, error);
}

static void close_file(gc_source *self, uint64_t position) {
    (void)position;
    close(self->fd);
    free(self);
}

// A standard input is left where reading stopped, for the script's next command.
static void close_standard_input(gc_source *self, uint64_t position) {
    lseek(self->fd, (off_t)position, SEEK_SET);
    close_file(self, position);
}

gc_source *gc_file_adopt(int fd, const gc_source *like, gc_error *error) {
    static const gc_source_methods methods = {.read_at = read_at, .close = close_file};
    gc_source *self = gc_allocate(1, sizeof *self, error);
    if (!self) {
        close(fd);
        return NULL;
    }
    *self = gc_source_above(like, &methods);
    self->fd = fd;
    return self;
}

// Sets the start and the size, unless this must be read as a stream.
static bool measure(gc_source *found, gc_error *error) {
    if (found->fd < 0 || fstat(found->fd, &found->file) != 0)
        return gc_fail(error, GC_IO_FAILED, "%s: cannot open: %s; check the name and its permissions",
                       found->name.text, strerror(errno));
    if (S_ISDIR(found->file.st_mode))
        return gc_fail(error, GC_IO_FAILED, "%s: is a directory; name a file in it", found->name.text);
    const bool is_block = S_ISBLK(found->file.st_mode);
    const off_t start = is_block || S_ISREG(found->file.st_mode) ? lseek(found->fd, 0, SEEK_CUR) : -1;
    const off_t size = is_block ? lseek(found->fd, 0, SEEK_END) : found->file.st_size;
    if (start < 0) return true;

    // Files under /proc and /sys give a size of 0 or one page whatever they hold.
    uint8_t page[4096 + 1];
    const ssize_t readable =
        size < (off_t)sizeof page ? read_fully_at(found->fd, page, sizeof page, 0) : size;
    if (readable < 0) return errno == ESPIPE || errno == EINVAL || gc_file_fail_reading(found, error);
    if (readable != size) return true;
    found->size = (uint64_t)size;
    found->start = (uint64_t)(start < size ? start : size);
    return true;
}

gc_source *gc_file_open(const char *path, gc_error *error) {
    const bool is_standard = gc_path_is_standard(path);
    gc_source found = {.name = gc_show_string(gc_file_name(path)), .size = GC_UNLIMITED};
    found.fd =
        is_standard ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0) : open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY);
    if (!measure(&found, error)) {
        if (found.fd >= 0) close(found.fd);
        return NULL;
    }
    if (found.size == GC_UNLIMITED) return gc_pipe_adopt(found.fd, &found, error);
    static const gc_source_methods of_standard_input = {.read_at = read_at, .close = close_standard_input};
    gc_source *file = gc_file_adopt(found.fd, &found, error);
    if (file && is_standard) file->methods = &of_standard_input;
    return file;
}

bool gc_file_check_size(const gc_source *file, gc_error *error) {
    const off_t size = lseek(file->fd, 0, SEEK_END);
    if (size < 0) return gc_file_fail_reading(file, error);
    return (uint64_t)size >= file->size || fail_shrinking(file, (uint64_t)size, error);
}

void gc_file_prefetch(const gc_source *source, uint64_t offset, uint64_t size) {
    if (source->fd >= 0) posix_fadvise(source->fd, (off_t)offset, (off_t)size, POSIX_FADV_WILLNEED);
}
