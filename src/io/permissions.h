// The rights on a file that takes the place of another.
#pragma once
#include <stdbool.h>
#include <sys/stat.h>

// Gives the new file, which so far only its owner can open, the old one's owner, group and rights. Where that
// isn't allowed it gets narrower rights, never wider ones, and the result is false if they are narrower.
bool gc_copy_permissions(int fd, const char *old_path, const struct stat *old);
