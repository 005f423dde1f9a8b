#include "io/sink.h"

#include "io/descriptor.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

bool gc_fail_writing(const gc_sink *sink, gc_error *error) {
    const bool is_full = errno == ENOSPC || errno == EDQUOT || errno == EFBIG;
    return gc_fail(error, "%s: cannot write: %s; %s", sink->name.text, strerror(errno),
                   is_full ? "make room or write elsewhere"
                           : "check the name, its directory and their permissions");
}

static int directory_length(const char *path) {
    const char *slash = strrchr(path, '/');
    return slash ? (int)(slash + 1 - path) : 0;
}

// Sets `path` to `name` in the directory of `beside`.
static bool place_beside(char path[PATH_MAX], const char *beside, const char *name) {
    char joined[PATH_MAX];
    errno = ENAMETOOLONG;
    if (snprintf(joined, PATH_MAX, "%.*s%s", *name == '/' ? 0 : directory_length(beside), beside, name) >=
        PATH_MAX)
        return false;
    memcpy(path, joined, strlen(joined) + 1);
    return true;
}

// realpath would not do: a link may point to a file that is yet to be made. The caller has ruled out loops.
static bool follow_links(char target[PATH_MAX], const char *path) {
    if (!place_beside(target, "", path)) return false;
    char link[PATH_MAX];
    for (ssize_t length; (length = readlink(target, link, sizeof link - 1)) >= 0;) {
        link[length] = '\0';
        if (!place_beside(target, target, link)) return false;
    }
    return true;
}

static bool open_temporary(gc_sink *sink, const char *path) {
    if (!follow_links(sink->target, path) || (sink->existed && access(sink->target, W_OK) != 0) ||
        !place_beside(sink->temporary, sink->target, ".gcompact-XXXXXX"))
        return false;
    sink->fd = mkostemp(sink->temporary, O_CLOEXEC);
    if (sink->fd < 0) {
        sink->temporary[0] = '\0';
        return false;
    }
    const mode_t mask = umask(0);
    umask(mask);
    // Only root can give a file away, but its group may still be kept. Some file systems have no modes at
    // all.
    if (sink->existed && fchown(sink->fd, sink->status.st_uid, sink->status.st_gid) != 0)
        (void)!fchown(sink->fd, (uid_t)-1, sink->status.st_gid);
    fchmod(sink->fd, sink->existed ? sink->status.st_mode & 07777 : 0666 & ~mask);
    return true;
}

// /dev/stdout and its kin name a file that the shell has opened, perhaps to append: it mustn't be replaced.
static int named_descriptor(const char *path) {
    static const char prefix[] = "/dev/fd/";
    if (!path || strcmp(path, "-") == 0 || strcmp(path, "/dev/stdout") == 0) return STDOUT_FILENO;
    if (strcmp(path, "/dev/stderr") == 0) return STDERR_FILENO;
    return strncmp(path, prefix, strlen(prefix)) == 0 ? (int)strtol(path + strlen(prefix), NULL, 10) : -1;
}

bool gc_open_sink(gc_sink *sink, const char *path, gc_error *error) {
    const int descriptor = named_descriptor(path);
    sink->fd = -1;
    sink->target[0] = sink->temporary[0] = '\0';
    sink->name = gc_show_string(descriptor == STDOUT_FILENO ? "(standard output)" : path);
    sink->existed = (descriptor >= 0 ? fstat(descriptor, &sink->status) : stat(path, &sink->status)) == 0;
    if (!sink->existed && (errno != ENOENT || !*path)) return gc_fail_writing(sink, error);
    if (descriptor < 0 && (!sink->existed || S_ISREG(sink->status.st_mode)))
        return open_temporary(sink, path) || gc_fail_writing(sink, error);

    sink->fd = descriptor >= 0 ? fcntl(descriptor, F_DUPFD_CLOEXEC, 0) : open(path, O_WRONLY | O_CLOEXEC);
    if (sink->fd < 0) return gc_fail_writing(sink, error);
    if (S_ISFIFO(sink->status.st_mode)) gc_widen_pipe(sink->fd);
    return true;
}

bool gc_write(const gc_sink *sink, const void *bytes, size_t size, gc_error *error) {
    return gc_write_all(sink->fd, bytes, size) || gc_fail_writing(sink, error);
}

static bool stat_directory(const gc_sink *sink, struct stat *status) {
    char directory[PATH_MAX];
    return place_beside(directory, sink->target, ".") && stat(directory, status) == 0;
}

bool gc_is_same_sink(const gc_sink *a, const gc_sink *b) {
    if (a->existed || b->existed)
        return a->existed && b->existed && !S_ISCHR(a->status.st_mode) &&
               gc_is_same_file(&a->status, &b->status);
    struct stat directories[2];
    return strcmp(a->target + directory_length(a->target), b->target + directory_length(b->target)) == 0 &&
           stat_directory(a, &directories[0]) && stat_directory(b, &directories[1]) &&
           gc_is_same_file(&directories[0], &directories[1]);
}

bool gc_close_sink(gc_sink *sink, bool durable, gc_error *error) {
    if (durable && fsync(sink->fd) != 0) return gc_fail_writing(sink, error);
    const int result = close(sink->fd);
    sink->fd = -1;
    return result == 0 || gc_fail_writing(sink, error);
}

bool gc_publish_sink(gc_sink *sink, gc_error *error) {
    if (sink->temporary[0] && rename(sink->temporary, sink->target) != 0) return gc_fail_writing(sink, error);
    sink->temporary[0] = '\0';
    return true;
}

void gc_abandon_sink(gc_sink *sink) {
    if (sink->fd >= 0) close(sink->fd);
    if (sink->temporary[0]) unlink(sink->temporary);
    sink->fd = -1;
    sink->temporary[0] = '\0';
}
