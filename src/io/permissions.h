// The rights on a new file, and on one that takes the place of another.
#pragma once
#include <stdbool.h>
#include <sys/stat.h>

// Gives the new file, which so far only its owner can open, the old one's owner, group and rights. Where that
// isn't allowed it gets narrower rights, never wider ones, and the result is false if they are narrower.
bool gc_copy_permissions(int fd, const char *old_path, const struct stat *old);

// Who may read all the files that a new one is made from, besides its owner. Zero stands for everybody.
typedef struct {
    enum { GC_EVERYBODY, GC_ONE_GROUP, GC_NOBODY } readers;
    gid_t group;
} gc_audience;

// Leaves out those who can't read this regular file.
void gc_audience_narrow(gc_audience *audience, const char *path, const struct stat *file);
// The mode with which to create a file in this directory.
mode_t gc_audience_mode(gc_audience audience, const struct stat *directory);
