#include "io/sink.h"

#include "io/descriptor.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/xattr.h>
#include <unistd.h>

static const char *remedy(int code) {
    switch (code) {
    case ENOSPC:
    case EDQUOT:
    case EFBIG: return "make room or write elsewhere";
    case EIO: return "check the disk, or write elsewhere";
    case EPIPE: return "check the command that reads it";

    case EBUSY: return "a mounted file can't be replaced, so write to it with >";
    default: return "check the name, its directory and their permissions";
    }
}

bool gc_sink_fail(const gc_sink *sink, gc_error *error) {
    if (errno == EBADF)
        return gc_fail_with_hint(error, GC_IO_FAILED, GC_HINT_OUTPUT_NOT_WRITABLE, "%s: cannot write: %s",
                                 sink->name.text, strerror(errno));
    return gc_fail(error, GC_IO_FAILED, "%s: cannot write: %s; %s", sink->name.text, strerror(errno),
                   remedy(errno));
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

static bool stat_directory(const char *path, struct stat *status) {
    char directory[PATH_MAX];
    return place_beside(directory, path, ".") && stat(directory, status) == 0;
}

// /dev/stdout and its kin name a file that the shell has opened, perhaps to append: it mustn't be replaced.
static int named_descriptor(const char *path) {
    const char *name = path + directory_length(path);
    const size_t digits = strspn(name, "0123456789");
    struct stat directory, descriptors;
    const bool is_descriptor = digits > 0 && digits < 10 && !name[digits] &&
                               stat_directory(path, &directory) && stat("/proc/self/fd", &descriptors) == 0 &&
                               gc_is_same_file(&directory, &descriptors);
    return is_descriptor ? (int)strtol(name, NULL, 10) : -1;
}

// Ends at a descriptor, or at a name that is no link. realpath would not do: the file may be yet to be made.
static bool follow_links(char target[PATH_MAX], const char *path, int *descriptor) {
    enum { MOST_LINKS = 40 };
    char link[PATH_MAX];
    if (!place_beside(target, "", path)) return false;
    for (int links = 0; links <= MOST_LINKS; links++) {
        *descriptor = named_descriptor(target);
        const ssize_t length = *descriptor >= 0 ? -1 : readlink(target, link, sizeof link - 1);
        if (length < 0) return true;
        link[length] = '\0';
        if (!place_beside(target, target, link)) return false;
    }
    errno = ELOOP;
    return false;
}

// With an access list, the mode's group bits are a ceiling for its entries, and alone would grant too much.
static void copy_access_list(const gc_sink *sink) {
    static const char name[] = "system.posix_acl_access";
    char list[65536]; // Linux's XATTR_SIZE_MAX, which musl's headers lack
    const ssize_t size = getxattr(sink->target, name, list, sizeof list);
    if (size >= 0)
        fsetxattr(sink->fd, name, list, (size_t)size, 0);
    else
        fremovexattr(sink->fd, name); // one inherited from the directory
}

// Failures are ignored: some file systems have no owners or modes at all.
static void set_permissions(const gc_sink *sink) {
    if (!sink->existed) {
        const mode_t mask = umask(0);
        umask(mask);
        fchmod(sink->fd, 0666 & ~mask);
        return;
    }
    // Only root can give a file away, but its group may still be kept.
    if (fchown(sink->fd, sink->status.st_uid, sink->status.st_gid) != 0)
        (void)!fchown(sink->fd, (uid_t)-1, sink->status.st_gid);
    copy_access_list(sink);
    fchmod(sink->fd, sink->status.st_mode & 07777);
}

static int open_temporary(gc_sink *sink) {
    if ((sink->existed && access(sink->target, W_OK) != 0) ||
        !place_beside(sink->temporary, sink->target, ".gcompact-XXXXXX"))
        return -1;
    const int fd = mkostemp(sink->temporary, O_CLOEXEC);
    if (fd < 0) sink->temporary[0] = '\0';
    return fd;
}

// A descriptor that the caller left closed may since have been taken by one of our own files. Those have
// FD_CLOEXEC set, and inherited ones don't.
static int share_descriptor(int descriptor) {
    if (fcntl(descriptor, F_GETFD) == 0) return fcntl(descriptor, F_DUPFD_CLOEXEC, 0);
    errno = EBADF;
    return -1;
}

bool gc_sink_open(gc_sink *sink, const char *path, gc_error *error) {
    const bool is_standard = !path || strcmp(path, "-") == 0;
    int descriptor = STDOUT_FILENO;
    sink->fd = -1;
    sink->target[0] = sink->temporary[0] = '\0';
    sink->name = gc_show_string(is_standard ? "(standard output)" : path);
    if (!is_standard && !follow_links(sink->target, path, &descriptor)) return gc_sink_fail(sink, error);
    sink->existed = (descriptor >= 0 ? fstat(descriptor, &sink->status) : stat(path, &sink->status)) == 0;
    if (!sink->existed && (errno != ENOENT || !sink->target[0])) return gc_sink_fail(sink, error);

    const bool is_regular = !sink->existed || S_ISREG(sink->status.st_mode);
    sink->fd = descriptor >= 0 ? share_descriptor(descriptor)
               : is_regular    ? open_temporary(sink)
                               : open(path, O_WRONLY | O_CLOEXEC | O_NOCTTY);
    if (sink->fd < 0) return gc_sink_fail(sink, error);
    sink->is_terminal = !is_regular && isatty(sink->fd);
    if (sink->temporary[0]) set_permissions(sink);
    if (!is_regular && S_ISFIFO(sink->status.st_mode)) gc_widen_pipe(sink->fd);
    return true;
}

bool gc_sink_write(const gc_sink *sink, const void *bytes, size_t size, gc_error *error) {
    return gc_write_all(sink->fd, bytes, size) || gc_sink_fail(sink, error);
}

bool gc_sink_is_same(const gc_sink *a, const gc_sink *b) {
    if (a->existed || b->existed)
        return a->existed && b->existed && !S_ISCHR(a->status.st_mode) &&
               gc_is_same_file(&a->status, &b->status);
    struct stat directories[2];
    return strcmp(a->target + directory_length(a->target), b->target + directory_length(b->target)) == 0 &&
           stat_directory(a->target, &directories[0]) && stat_directory(b->target, &directories[1]) &&
           gc_is_same_file(&directories[0], &directories[1]);
}

bool gc_sink_close(gc_sink *sink, bool durable, gc_error *error) {
    if (durable && fsync(sink->fd) != 0) return gc_sink_fail(sink, error);
    const int result = close(sink->fd);
    sink->fd = -1;
    return result == 0 || gc_sink_fail(sink, error);
}

bool gc_sink_publish(gc_sink *sink, gc_error *error) {
    if (sink->temporary[0] && rename(sink->temporary, sink->target) != 0) return gc_sink_fail(sink, error);
    sink->temporary[0] = '\0';
    return true;
}

void gc_sink_abandon(gc_sink *sink) {
    if (sink->fd >= 0) close(sink->fd);
    if (sink->temporary[0]) unlink(sink->temporary);
    sink->fd = -1;
    sink->temporary[0] = '\0';
}
