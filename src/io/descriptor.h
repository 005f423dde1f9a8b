// Helpers on file descriptors that reading and writing share.
#pragma once
#include "base/error.h"

#include <sys/stat.h>

// False, with errno set, on failure.
bool gc_write_all(int fd, const void *bytes, size_t size);
// A pipe of 1 MiB, where allowed, about halves a shell pipeline's time.
void gc_widen_pipe(int fd);
bool gc_is_same_file(const struct stat *a, const struct stat *b);
