#include "base/host.h"

#include "base/bits.h"
#include "base/cgroup.h"

#include <fcntl.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <time.h>
#include <unistd.h>

enum { LINE = 256 };

// Finds the line of a kernel file that starts with `label`, and returns the rest of it, or "".
static const char *after_label(const char *path, const char *label, char line[LINE]) {
    FILE *file = fopen(path, "re");
    if (!file) return "";
    bool found = false;
    while (!found && fgets(line, LINE, file))
        found = strncmp(line, label, strlen(label)) == 0;
    fclose(file);
    return found ? line + strlen(label) : "";
}

// 0 if it is absent.
static uint64_t read_kibibytes(const char *path, const char *label) {
    char line[LINE];
    return 1024 * strtoull(after_label(path, label, line), NULL, 10);
}

void gc_host_cpu_model(char *name, size_t size) {
    char line[LINE];
    const char *model = after_label("/proc/cpuinfo", "model name", line);
    model += strspn(model, ": \t");
    if (!*model) model = "unknown";
    snprintf(name, size, "%.*s", (int)strcspn(model, "\n"), model);
}

unsigned gc_host_cpus(void) {
    cpu_set_t allowed;
    const long cpus = sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? CPU_COUNT(&allowed)
                                                                          : sysconf(_SC_NPROCESSORS_ONLN);
    // Reading the quota takes as long as filtering a MiB does.
    static _Atomic uint64_t quota;
    if (!quota) quota = gc_cgroup_cpus("");
    return (unsigned)gc_min((uint64_t)cpus, quota);
}

uint64_t gc_host_free_memory(void) {
    const uint64_t available = read_kibibytes("/proc/meminfo", "MemAvailable:");
    return gc_min(available ? available : UINT64_MAX, gc_cgroup_memory(""));
}

static uint64_t left_under(const struct rlimit *limit, const char *label) {
    if (limit->rlim_cur == RLIM_INFINITY) return UINT64_MAX;
    return limit->rlim_cur - gc_min(limit->rlim_cur, read_kibibytes("/proc/self/status", label));
}

uint64_t gc_host_free_address_space(void) {
    struct rlimit all, data;
    if (getrlimit(RLIMIT_AS, &all) != 0 || getrlimit(RLIMIT_DATA, &data) != 0) return UINT64_MAX;
    return gc_min(left_under(&all, "VmSize:"), left_under(&data, "VmData:"));
}

size_t gc_host_free_descriptors(size_t most) {
    const long limit = sysconf(_SC_OPEN_MAX);
    size_t count = 0;
    for (int fd = 0; count < most && (limit < 0 || fd < limit); fd++)
        count += fcntl(fd, F_GETFD) < 0;
    return count;
}

double gc_seconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}
