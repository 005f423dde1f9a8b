// No failure here is an error: some file systems have no owners or modes at all.
#include "io/permissions.h"

#include <errno.h>
#include <sys/xattr.h>
#include <unistd.h>

static const char access_list[] = "system.posix_acl_access";

static bool means_no_list(int code) {
    return code == ENODATA || code == ENOTSUP;
}

// Members of the old group become others, and others may be in the new group, so both get what both had.
static mode_t for_another_group(mode_t mode) {
    const mode_t common = mode >> 3 & mode & S_IRWXO;
    return (mode & ~(mode_t)(S_ISGID | S_IRWXG | S_IRWXO)) | common << 3 | common;
}

bool gc_copy_permissions(int fd, const char *old_path, const struct stat *old) {
    // Only root can give a file away, but its group may still be kept.
    if (fchown(fd, old->st_uid, old->st_gid) != 0) (void)!fchown(fd, (uid_t)-1, old->st_gid);
    struct stat now;
    if (fstat(fd, &now) != 0) return false;
    const bool keeps_group = now.st_gid == old->st_gid;
    mode_t mode = keeps_group ? old->st_mode : for_another_group(old->st_mode);
    if (now.st_uid != old->st_uid) mode &= ~(mode_t)S_ISUID;

    // With an access list, the mode's group bits are a ceiling for its entries, one of which is for the
    // owning group. Without the right list, such as one inherited from the directory, they would grant too
    // much.
    char list[65536]; // Linux's XATTR_SIZE_MAX, which musl's headers lack
    const ssize_t size = getxattr(old_path, access_list, list, sizeof list);
    const bool has_right_list =
        size >= 0 ? keeps_group && fsetxattr(fd, access_list, list, (size_t)size, 0) == 0
                  : means_no_list(errno) && (fremovexattr(fd, access_list) == 0 || means_no_list(errno));
    if (!has_right_list) mode &= S_IRWXU;
    fchmod(fd, mode & 07777);
    return has_right_list && (mode & 077) == (old->st_mode & 077);
}

void gc_audience_narrow(gc_audience *audience, const char *path, const struct stat *file) {
    if (audience->readers == GC_NOBODY || (file->st_mode & S_IROTH && file->st_mode & S_IRGRP)) return;
    const bool admits_group = file->st_mode & S_IRGRP &&
                              (audience->readers == GC_EVERYBODY || audience->group == file->st_gid) &&
                              getxattr(path, access_list, NULL, 0) < 0 && means_no_list(errno);
    *audience = (gc_audience){admits_group ? GC_ONE_GROUP : GC_NOBODY, file->st_gid};
}

mode_t gc_audience_mode(gc_audience audience, const struct stat *directory) {
    if (audience.readers == GC_EVERYBODY) return 0666;
    const gid_t group = directory->st_mode & S_ISGID ? directory->st_gid : getegid();
    return audience.readers == GC_ONE_GROUP && group == audience.group ? 0660 : 0600;
}
