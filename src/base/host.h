// What the machine offers this process.
#pragma once
#include <stddef.h>
#include <stdint.h>

// The CPUs that may be used, by affinity and by a container's quota.
unsigned gc_host_cpus(void);
uint64_t gc_host_free_memory(void);
// What `ulimit -v` and `ulimit -d` leave, or UINT64_MAX.
uint64_t gc_host_free_address_space(void);
// How many more files may be opened, counting no further than `most`.
size_t gc_host_free_descriptors(size_t most);
void gc_host_cpu_model(char *name, size_t size);
// A monotonic clock.
double gc_seconds(void);
