#include "io/descriptor.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

bool gc_write_all(int fd, const void *bytes, size_t size) {
    for (size_t done = 0; done < size;) {
        const ssize_t count = write(fd, (const char *)bytes + done, size - done);
        if (count >= 0)
            done += (size_t)count;
        else if (errno == EAGAIN)
            poll(&(struct pollfd){fd, POLLOUT, 0}, 1, -1);
        else if (errno != EINTR)
            return false;
    }
    return true;
}

void gc_widen_pipe(int fd) {
    fcntl(fd, F_SETPIPE_SZ, 1 << 20);
}

bool gc_is_same_file(const struct stat *a, const struct stat *b) {
    return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

static const char *spool_directory(void) {
    const char *directory = getenv("TMPDIR");
    return directory && *directory ? directory : "/tmp";
}

bool gc_spool_fail(gc_error *error) {
    return gc_fail(
        error,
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
        gc_spool_fail(error);
    else
        unlink(path);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return fd;
}
