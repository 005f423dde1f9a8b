// Stands between gcompact and the C library, by the linker's --wrap, and does what the environment asks:
//   FAULT=once      call number FAULT_AT fails
//   FAULT=onward    that call and all later ones fail
//   FAULT=signal    SIGTERM comes just after that call
//   FAULT=shrink    the file FAULT_FILE is cut to FAULT_SIZE bytes just before that call
//   FAULT=stutter   every read and write is short, interrupted or put off
//   FAULT=pause     a pipe falls silent after FAULT_AT bytes, or after each if that is 0, for longer than any
//                   wait that has a limit
// The name of the call that was hit goes to the file FAULT_LOG.
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>
#include <sys/mman.h>
#include <unistd.h>

// NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): the linker chooses these names.

static const char *setting(const char *name) {
    const char *value = getenv(name);
    return value ? value : "";
}

static long number(const char *name) {
    return strtol(setting(name), NULL, 10);
}

static bool fault_is(const char *kind) {
    return strcmp(setting("FAULT"), kind) == 0;
}

static void record(const char *call) {
    FILE *log = fopen(setting("FAULT_LOG"), "w");
    if (!log || fputs(call, log) < 0 || fclose(log) != 0) abort();
}

// Relaxed, so that counting hides no race from ThreadSanitizer.
static long count(_Atomic long *calls) {
    return atomic_fetch_add_explicit(calls, 1, memory_order_relaxed) + 1;
}

typedef enum { PROCEED, FAIL, SIGNAL_AFTER } verdict;

static verdict enter(const char *call) {
    static _Atomic long calls;
    const long turn = count(&calls), chosen = number("FAULT_AT");
    if (fault_is("pause")) return PROCEED;
    if (turn != chosen) return turn > chosen && fault_is("onward") ? FAIL : PROCEED;
    record(call);
    if (fault_is("shrink") && truncate(setting("FAULT_FILE"), number("FAULT_SIZE")) != 0) abort();
    return fault_is("signal") ? SIGNAL_AFTER : fault_is("shrink") ? PROCEED : FAIL;
}

static void leave(verdict outcome) {
    if (outcome == SIGNAL_AFTER) raise(SIGTERM);
}

// The body of a shim. `failure` is its result when it fails, and `real` when it doesn't.
#define INTERCEPT(call, code, failure, real)                                                                 \
    const verdict outcome = enter(#call);                                                                    \
    if (outcome == FAIL) return errno = (code), (failure);                                                   \
    __auto_type const result = (real);                                                                       \
    leave(outcome);                                                                                          \
    return result

// False, with errno set, if this transfer is to move nothing; else it may lower the size.
static bool may_transfer(size_t *size, int refusal) {
    static _Atomic long transfers;
    if (!fault_is("stutter")) return true;
    const long turn = count(&transfers);
    if (turn % 5 < 2) return errno = turn % 5 ? EINTR : refusal, false;
    const size_t most = turn % 5 == 2 ? 1 : (size_t)turn * 37 % 1000 + 1;
    if (*size > most) *size = most;
    return true;
}

static _Atomic long bytes_read;

static bool is_at_pause(void) {
    return fault_is("pause") && bytes_read && (!number("FAULT_AT") || bytes_read == number("FAULT_AT"));
}

static size_t size_before_pause(size_t size) {
    const long left = number("FAULT_AT") ? number("FAULT_AT") - bytes_read : 1;
    return left > 0 && (size_t)left < size ? (size_t)left : size;
}

#define SHIM(call) __typeof__(call) __real_##call, __wrap_##call
SHIM(open);
SHIM(read);
SHIM(pread);
SHIM(write);
SHIM(poll);
SHIM(eventfd);
SHIM(close);
SHIM(rename);
SHIM(fsync);
SHIM(mmap);
SHIM(mkostemp);
SHIM(calloc);
SHIM(aligned_alloc);
SHIM(pthread_create);

int __wrap_open(const char *path, int flags, ...) {
    va_list rest;
    va_start(rest, flags);
    const mode_t mode = flags & O_CREAT ? va_arg(rest, mode_t) : 0;
    va_end(rest);
    INTERCEPT(open, EMFILE, -1, __real_open(path, flags, mode));
}

ssize_t __wrap_read(int fd, void *bytes, size_t size) {
    if (fault_is("pause")) {
        const ssize_t got = __real_read(fd, bytes, size_before_pause(size));
        bytes_read += got;
        return got;
    }
    INTERCEPT(read, EIO, -1, may_transfer(&size, EAGAIN) ? __real_read(fd, bytes, size) : -1);
}

ssize_t __wrap_pread(int fd, void *bytes, size_t size, off_t offset) {
    INTERCEPT(pread, EIO, -1, may_transfer(&size, EINTR) ? __real_pread(fd, bytes, size, offset) : -1);
}

ssize_t __wrap_write(int fd, const void *bytes, size_t size) {
    INTERCEPT(write, ENOSPC, -1, may_transfer(&size, EAGAIN) ? __real_write(fd, bytes, size) : -1);
}

int __wrap_poll(struct pollfd *waits, nfds_t length, int timeout) {
    if (timeout >= 0 && is_at_pause()) return record("poll"), 0;
    INTERCEPT(poll, ENOMEM, -1, may_transfer(&(size_t){0}, EINTR) ? __real_poll(waits, length, timeout) : -1);
}

int __wrap_eventfd(unsigned value, int flags) {
    INTERCEPT(eventfd, EMFILE, -1, __real_eventfd(value, flags));
}

// As on a network disk: what was written is lost, and the descriptor is given up all the same.
static int close_losing_data(int fd) {
    (void)!ftruncate(fd, 0);
    __real_close(fd);
    errno = EIO;
    return -1;
}

int __wrap_close(int fd) {
    INTERCEPT(close, EIO, close_losing_data(fd), __real_close(fd));
}

int __wrap_rename(const char *from, const char *to) {
    INTERCEPT(rename, EIO, -1, __real_rename(from, to));
}

int __wrap_fsync(int fd) {
    INTERCEPT(fsync, EIO, -1, __real_fsync(fd));
}

void *__wrap_mmap(void *address, size_t size, int protection, int flags, int fd, off_t offset) {
    INTERCEPT(mmap, ENOMEM, MAP_FAILED, __real_mmap(address, size, protection, flags, fd, offset));
}

int __wrap_mkostemp(char *name, int flags) {
    INTERCEPT(mkostemp, ENOSPC, -1, __real_mkostemp(name, flags));
}

void *__wrap_calloc(size_t items, size_t size) {
    INTERCEPT(calloc, ENOMEM, NULL, __real_calloc(items, size));
}

void *__wrap_aligned_alloc(size_t alignment, size_t size) {
    INTERCEPT(aligned_alloc, ENOMEM, NULL, __real_aligned_alloc(alignment, size));
}

int __wrap_pthread_create(pthread_t *thread, const pthread_attr_t *attributes, void *(*start)(void *),
                          void *argument) {
    INTERCEPT(pthread_create, EAGAIN, EAGAIN, __real_pthread_create(thread, attributes, start, argument));
}

// NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)
