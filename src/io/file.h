// The sources at the bottom of a stack: files, which can seek, and pipes, which can't.
#pragma once
#include "io/source.h"

// NULL or "-" is standard input.
bool gc_path_is_standard(const char *path);
const char *gc_file_name(const char *path);
// False, with errno set, if there is no such file.
bool gc_file_status(const char *path, struct stat *status);

// Returns NULL on failure.
gc_source *gc_file_open(const char *path, gc_error *error);
// These take over the descriptor, even if they fail. `like` gives the name, the status, and for a file its
// start and size.
gc_source *gc_file_adopt(int fd, const gc_source *like, gc_error *error);
gc_source *gc_pipe_adopt(int fd, const gc_source *like, gc_error *error);

// Fails if the file is shorter now than when it was opened.
bool gc_file_check_size(const gc_source *file, gc_error *error);
// Lets the disk get ahead. It does nothing for a source that is no plain file.
void gc_file_prefetch(const gc_source *source, uint64_t offset, uint64_t size);
// Reports errno.
bool gc_file_fail_reading(const gc_source *source, gc_error *error);
