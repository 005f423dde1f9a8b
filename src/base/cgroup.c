#include "base/cgroup.h"

#include "base/bits.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef uint64_t limit_reader(const char *group, bool is_version_2);

// The first or second number in a group's file; 0 if it is absent, "max" or -1.
static uint64_t read_number(const char *group, const char *name, bool second) {
    char path[PATH_MAX], line[64];
    FILE *file = snprintf(path, sizeof path, "%s/%s", group, name) < PATH_MAX ? fopen(path, "re") : NULL;
    if (!file) return 0;
    const bool has_line = fgets(line, sizeof line, file) != NULL;
    fclose(file);
    const long long number = has_line ? strtoll(line + (second ? strcspn(line, " ") : 0), NULL, 10) : 0;
    return number > 0 ? (uint64_t)number : 0;
}

static uint64_t read_cpus(const char *group, bool is_version_2) {
    const uint64_t quota = read_number(group, is_version_2 ? "cpu.max" : "cpu.cfs_quota_us", false);
    const uint64_t period =
        quota ? read_number(group, is_version_2 ? "cpu.max" : "cpu.cfs_period_us", is_version_2) : 0;
    return period ? gc_divide_up(quota, period) : UINT64_MAX;
}

static uint64_t read_memory(const char *group, bool is_version_2) {
    const uint64_t bytes = read_number(group, is_version_2 ? "memory.max" : "memory.limit_in_bytes", false);
    return bytes ? bytes : UINT64_MAX;
}

// A container may have its own group mounted as the root, and then only that step finds any files.
static uint64_t least_up_from(const char *root, const char *hierarchy, const char *own,
                              limit_reader *read_limit) {
    char group[PATH_MAX];
    const int length = snprintf(group, sizeof group, "%s/sys/fs/cgroup/%s%s", root, hierarchy, own);
    if (length >= PATH_MAX) return UINT64_MAX;
    char *const below_mount = group + length - strlen(own);
    uint64_t least = UINT64_MAX;
    for (char *end = group + length - (strcmp(own, "/") == 0); end; end = strrchr(below_mount, '/')) {
        *end = '\0';
        least = gc_min(least, read_limit(group, !*hierarchy));
    }
    return least;
}

static bool is_listed(const char *controller, char *list) {
    for (const char *item; (item = strsep(&list, ","));)
        if (strcmp(item, controller) == 0) return true;
    return false;
}

// Each line is ID:CONTROLLERS:PATH, with no controllers for version 2.
static uint64_t least_limit(const char *root, const char *controller, limit_reader *read_limit) {
    char line[PATH_MAX];
    snprintf(line, sizeof line, "%s/proc/self/cgroup", root);
    FILE *file = fopen(line, "re");
    if (!file) return UINT64_MAX;
    uint64_t least = UINT64_MAX;
    while (fgets(line, sizeof line, file)) {
        line[strcspn(line, "\n")] = '\0';
        char *own = line;
        strsep(&own, ":");
        char *controllers = strsep(&own, ":");
        if (!own) continue;
        const char *hierarchy = *controllers ? controller : "";
        if (!*controllers || is_listed(controller, controllers))
            least = gc_min(least, least_up_from(root, hierarchy, own, read_limit));
    }
    fclose(file);
    return least;
}

uint64_t gc_cgroup_cpus(const char *root) {
    return least_limit(root, "cpu", read_cpus);
}

uint64_t gc_cgroup_memory(const char *root) {
    return least_limit(root, "memory", read_memory);
}
