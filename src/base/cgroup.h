// The limits of this process's control groups, version 1 or 2: the least on the way up to the root.
#pragma once
#include <stdint.h>

// `root` stands before /proc and /sys, and is "" except in tests. UINT64_MAX means no limit.
uint64_t gc_cgroup_cpus(const char *root);
uint64_t gc_cgroup_memory(const char *root);
