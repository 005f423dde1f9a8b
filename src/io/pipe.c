// A stream: a pipe, a terminal, a socket, or a file that doesn't know its size.
#include "base/buffer.h"
#include "io/descriptor.h"
#include "io/file.h"

#include <errno.h>
#include <poll.h>
#include <stdlib.h>
#include <sys/eventfd.h>
#include <unistd.h>

typedef struct {
    gc_source source;
    int fd;
    int cancelled; // an eventfd, which ends a wait
} pipe_source;

static gc_read_result read_some(gc_source *source, uint8_t *bytes, size_t size, int timeout_ms, size_t *got,
                                gc_error *error) {
    const pipe_source *self = (const pipe_source *)source;
    struct pollfd waits[] = {{self->fd, POLLIN, 0}, {self->cancelled, POLLIN, 0}};
    const int ready = poll(waits, 2, timeout_ms);
    if (ready == 0) return GC_READ_TIMED_OUT;
    if (ready > 0 && waits[1].revents) return GC_READ_ENDED;
    const ssize_t count = ready > 0 ? read(self->fd, bytes, size) : -1;
    if (count == 0) return GC_READ_ENDED;
    if (count > 0) *got += (size_t)count;
    if (count > 0 || errno == EINTR || errno == EAGAIN) return GC_READ_SOME;
    gc_file_fail_reading(source, error);
    return GC_READ_FAILED;
}

static void cancel(gc_source *source) {
    eventfd_write(((pipe_source *)source)->cancelled, 1);
}

static void close_pipe(gc_source *source, uint64_t position) {
    (void)position;
    pipe_source *self = (pipe_source *)source;
    close(self->fd);
    if (self->cancelled >= 0) close(self->cancelled);
    free(self);
}

gc_source *gc_pipe_adopt(int fd, const gc_source *like, gc_error *error) {
    static const gc_source_methods methods = {.read = read_some, .cancel = cancel, .close = close_pipe};
    pipe_source *self = gc_allocate(1, sizeof *self, error);
    if (!self) {
        close(fd);
        return NULL;
    }
    gc_widen_pipe(fd);
    *self = (pipe_source){gc_source_above(like, &methods), fd, eventfd(0, EFD_CLOEXEC)};
    if (self->cancelled >= 0) return &self->source;
    gc_file_fail_reading(like, error);
    close_pipe(&self->source, 0);
    return NULL;
}
