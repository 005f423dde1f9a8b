#include "guarded.h"

#include "support.h"

#include <sys/mman.h>
#include <unistd.h>

// A whole number of pages on any machine.
enum { GUARD = 64 << 10 };

gc_gpu *mapping_gpu;

guarded open_guarded(size_t size) {
    const size_t inside = gc_round_up(size, (size_t)sysconf(_SC_PAGESIZE)), map_size = GUARD + inside + GUARD;
    uint8_t *map = mmap(NULL, map_size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    // qemu refuses to protect an empty range.
    if (map == MAP_FAILED || (inside && mprotect(map + GUARD, inside, PROT_READ | PROT_WRITE) != 0))
        ck_abort_msg("no memory");
    memset(map + GUARD, POISON, inside);
    gc_error error = {0};
    if (mapping_gpu && inside &&
        !GC_CALL(&mapping_gpu->driver, &error, cuMemHostRegister, map + GUARD, inside,
                 GC_CU_MEMHOSTREGISTER_DEVICEMAP))
        ck_abort_msg("%s", error.message);
    return (guarded){map, map + GUARD + (random_below(3) ? inside - size : 0), map_size, size};
}

void close_guarded(guarded g) {
    for (const uint8_t *at = g.map + GUARD; at < g.map + g.map_size - GUARD; at++)
        if ((at < g.bytes || at >= g.bytes + g.size) && *at != POISON)
            ck_abort_msg("a byte outside was written");
    // A test may have lowered the size, so that doesn't say whether pages were mapped.
    if (mapping_gpu && g.map_size > 2UL * GUARD) mapping_gpu->driver.cuMemHostUnregister(g.map + GUARD);
    munmap(g.map, g.map_size);
}
