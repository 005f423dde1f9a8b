#include "base/host.h"

#include "base/bits.h"

#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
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

// Absent numbers are 0.
static void read_numbers(const char *path, const char *label, uint64_t numbers[2]) {
    char line[LINE], *rest;
    numbers[0] = strtoull(after_label(path, label, line), &rest, 10);
    numbers[1] = strtoull(rest, NULL, 10);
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
    uint64_t quota[2];
    read_numbers("/sys/fs/cgroup/cpu.max", "", quota);
    return (unsigned)gc_min((uint64_t)cpus,
                            quota[0] && quota[1] ? gc_divide_up(quota[0], quota[1]) : UINT64_MAX);
}

uint64_t gc_host_free_memory(void) {
    uint64_t available[2], limit[2];
    read_numbers("/proc/meminfo", "MemAvailable:", available);
    read_numbers("/sys/fs/cgroup/memory.max", "", limit);
    return gc_min(available[0] ? available[0] * 1024 : UINT64_MAX, limit[0] ? limit[0] : UINT64_MAX);
}

double gc_seconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}
