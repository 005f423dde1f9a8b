// Where bytes go. A regular file is written under a temporary name, and renamed only when it is whole.
#pragma once
#include "base/error.h"

#include <limits.h>
#include <sys/stat.h>

typedef struct {
    int fd;
    gc_shown name;
    struct stat status; // of what was there before
    bool existed, is_terminal;
    char target[PATH_MAX];
    char temporary[PATH_MAX]; // empty for a direct write; a signal handler may unlink it at any moment
} gc_sink;

// NULL or "-" is standard output. A sink must be abandoned in the end, even if opening it failed.
bool gc_open_sink(gc_sink *sink, const char *path, gc_error *error);
bool gc_write(const gc_sink *sink, const void *bytes, size_t size, gc_error *error);
bool gc_fail_writing(const gc_sink *sink, gc_error *error);
bool gc_is_same_sink(const gc_sink *a, const gc_sink *b);

// Closing can fail, so every sink is closed before any is published. `durable` waits for the disk.
bool gc_close_sink(gc_sink *sink, bool durable, gc_error *error);
bool gc_publish_sink(gc_sink *sink, gc_error *error);
// Removes whatever has not been published.
void gc_abandon_sink(gc_sink *sink);
