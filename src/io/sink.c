#include "io/sink.h"

#include "base/host.h"
#include "io/descriptor.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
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
        return gc_fail(error, GC_IO_FAILED,
                       "%s: cannot write: %s; open it for writing, or name a file as the output",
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

// Where the C library can't ask, the rename itself will tell.
static int refusal_by_attributes(const char *path) {
#ifdef STATX_ATTR_MOUNT_ROOT
    struct statx status;
    if (statx(AT_FDCWD, path, 0, 0, &status) != 0) return 0;
    if (status.stx_attributes & STATX_ATTR_APPEND) return EPERM;
    if (status.stx_attributes & STATX_ATTR_MOUNT_ROOT && !S_ISDIR(status.stx_mode)) return EBUSY;
#endif
    (void)path;
    return 0;
}

// False, with errno set, if a rename to the target is bound to fail.
static bool can_rename_to(const char *target) {
    char directory[PATH_MAX];
    struct stat parent, file;
    if (!place_beside(directory, target, ".") || access(directory, W_OK) != 0 ||
        stat(directory, &parent) != 0)
        return false;
    if ((errno = refusal_by_attributes(directory))) return false;
    if (lstat(target, &file) != 0) return errno == ENOENT;
    const uid_t user = geteuid();
    const bool is_protected =
        parent.st_mode & S_ISVTX && user != 0 && user != file.st_uid && user != parent.st_uid;
    errno = S_ISDIR(file.st_mode) ? EISDIR : is_protected ? EPERM : refusal_by_attributes(target);
    return errno == 0;
}

// mkostemp would not do: only the mode given to open is cut down by the umask or the directory's default
// access list, as it is for the shell's >.
static int create_beside(const char *target, mode_t mode, char path[PATH_MAX]) {
    enum { MOST_ATTEMPTS = 100 };
    for (int attempt = 0; attempt < MOST_ATTEMPTS; attempt++) {
        char name[32];
        snprintf(name, sizeof name, ".gcompact-%06x",
                 (unsigned)((uint64_t)(gc_seconds() * 1e9) ^ (uint64_t)getpid() << 8) & 0xFFFFFF);
        if (!place_beside(path, target, name)) return -1;
        const int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
        if (fd >= 0 || errno != EEXIST) return fd;
    }
    return -1;
}

// A replacement stays private until it has the old file's rights.
static int open_temporary(gc_sink *sink, gc_audience audience) {
    struct stat directory;
    if ((sink->existed && access(sink->target, W_OK) != 0) || !can_rename_to(sink->target) ||
        !stat_directory(sink->target, &directory))
        return -1;
    char path[PATH_MAX];
    sigset_t signals;
    gc_temporaries_hold(sink->temporaries, &signals);
    const int fd =
        create_beside(sink->target, sink->existed ? 0600 : gc_audience_mode(audience, &directory), path);
    if (fd >= 0 && (sink->temporary = strdup(path)))
        gc_temporaries_add(sink->temporaries, &sink->entry, sink->temporary);
    else if (fd >= 0)
        unlink(path), close(fd);
    gc_temporaries_release(sink->temporaries, &signals);
    return sink->temporary ? fd : -1;
}

// With the list held.
static void forget_temporary(gc_sink *sink) {
    gc_temporaries_drop(sink->temporaries, &sink->entry);
    free(sink->temporary);
    sink->temporary = NULL;
}

// A descriptor that the caller left closed may since have been taken by one of our own files. Those have
// FD_CLOEXEC set, and inherited ones don't.
static int share_descriptor(int descriptor) {
    if (fcntl(descriptor, F_GETFD) == 0) return fcntl(descriptor, F_DUPFD_CLOEXEC, 0);
    errno = EBADF;
    return -1;
}

static bool open_packer(gc_sink *sink, const gc_codec *codec, gc_error *error) {
    sink->packer = codec->open(GC_PACK, sink->name.text, error);
    return sink->packer && gc_buffer_reserve(&sink->packed, GC_PACKING_ROOM, error);
}

static bool open_sink(gc_sink *sink, const char *path, gc_audience audience, gc_error *error) {
    const bool is_standard = !path || strcmp(path, "-") == 0;
    int descriptor = STDOUT_FILENO;
    char target[PATH_MAX] = "";
    sink->name = gc_show_string(is_standard ? "(standard output)" : path);
    if (!is_standard && !follow_links(target, path, &descriptor)) return gc_sink_fail(sink, error);
    if (!(sink->target = gc_duplicate(target, strlen(target) + 1, error))) return false;
    sink->existed = (descriptor >= 0 ? fstat(descriptor, &sink->status) : stat(path, &sink->status)) == 0;
    if (!sink->existed && (errno != ENOENT || !sink->target[0])) return gc_sink_fail(sink, error);

    const bool is_regular = !sink->existed || S_ISREG(sink->status.st_mode);
    sink->fd = descriptor >= 0 ? share_descriptor(descriptor)
               : is_regular    ? open_temporary(sink, audience)
                               : open(path, O_WRONLY | O_CLOEXEC | O_NOCTTY);
    if (sink->fd < 0) return gc_sink_fail(sink, error);
    sink->is_terminal = !is_regular && isatty(sink->fd);
    sink->has_narrower_rights =
        sink->temporary && sink->existed && !gc_copy_permissions(sink->fd, sink->target, &sink->status);
    if (!is_regular && S_ISFIFO(sink->status.st_mode)) gc_widen_pipe(sink->fd);
    const gc_codec *codec = gc_codec_for_name(path);
    return !codec || open_packer(sink, codec, error);
}

gc_sink *gc_sink_open(const char *path, gc_audience audience, gc_temporaries *temporaries, gc_error *error) {
    gc_sink *sink = gc_allocate(1, sizeof *sink, error);
    if (!sink) return NULL;
    *sink = (gc_sink){.fd = -1, .temporaries = temporaries};
    if (open_sink(sink, path, audience, error)) return sink;
    gc_sink_free(sink);
    return NULL;
}

static bool pack(const gc_sink *sink, gc_flow flow, gc_error *error) {
    for (gc_coder_status status = GC_CODER_GOING;
         flow.in_size || (flow.is_last && status != GC_CODER_WHOLE);) {
        flow.out = sink->packed.data;
        flow.out_size = GC_PACKING_ROOM;
        status = sink->packer->step(sink->packer, &flow);
        if (gc_coder_has_failed(status))
            return gc_fail(error, GC_NO_MEMORY,
                           "%s: out of memory for compressing; allow more, or write it uncompressed",
                           sink->name.text);
        if (!gc_write_all(sink->fd, sink->packed.data, GC_PACKING_ROOM - flow.out_size))
            return gc_sink_fail(sink, error);
    }
    return true;
}

bool gc_sink_write(const gc_sink *sink, const void *bytes, size_t size, gc_error *error) {
    if (sink->memory) return gc_buffer_append(sink->memory, bytes, size, error);
    if (sink->packer) return pack(sink, (gc_flow){.in = bytes, .in_size = size}, error);
    return gc_write_all(sink->fd, bytes, size) || gc_sink_fail(sink, error);
}

off_t gc_sink_tell(const gc_sink *sink) {
    return sink->packer || fcntl(sink->fd, F_GETFL) & O_APPEND ? -1 : lseek(sink->fd, 0, SEEK_CUR);
}

static void close_packer(gc_sink *sink) {
    if (sink->packer) sink->packer->close(sink->packer);
    sink->packer = NULL;
    gc_buffer_release(&sink->packed);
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
    if (sink->packer && !pack(sink, (gc_flow){.in = sink->packed.data, .is_last = true}, error)) return false;
    close_packer(sink);
    if (durable && fsync(sink->fd) != 0) return gc_sink_fail(sink, error);
    const int result = close(sink->fd);
    sink->fd = -1;
    return result == 0 || gc_sink_fail(sink, error);
}

static bool rename_all(gc_sink *const sinks[], size_t count, gc_error *error) {
    for (size_t k = 0; k < count; k++)
        if (sinks[k]->temporary && !can_rename_to(sinks[k]->target)) return gc_sink_fail(sinks[k], error);
    const gc_sink *published = NULL;
    for (size_t k = 0; k < count; k++) {
        gc_sink *sink = sinks[k];
        if (!sink->temporary) continue;
        if (rename(sink->temporary, sink->target) != 0) {
            gc_error cause = {0};
            gc_sink_fail(sink, &cause);
            return published
                       ? gc_error_wrap(error, &cause, "%s is already written, but ", published->name.text)
                       : gc_error_pass_on(error, &cause);
        }
        forget_temporary(sink);
        published = sink;
    }
    return true;
}

bool gc_sinks_publish(gc_sink *const sinks[], size_t count, gc_error *error) {
    sigset_t signals;
    gc_temporaries_hold(sinks[0]->temporaries, &signals);
    const bool ok = rename_all(sinks, count, error);
    gc_temporaries_release(sinks[0]->temporaries, &signals);
    return ok;
}

void gc_sink_free(gc_sink *sink) {
    if (!sink) return;
    close_packer(sink);
    if (sink->fd >= 0) close(sink->fd);
    if (sink->temporary) {
        sigset_t signals;
        gc_temporaries_hold(sink->temporaries, &signals);
        unlink(sink->temporary);
        forget_temporary(sink);
        gc_temporaries_release(sink->temporaries, &signals);
    }
    free(sink->target);
    free(sink);
}
