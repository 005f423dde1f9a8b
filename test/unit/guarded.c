#include "guarded.h"

#include "support.h"

#include <sys/mman.h>
#include <unistd.h>

gc_gpu *mapping_gpu;

guarded open_guarded(size_t size) {
    const size_t page = (size_t)sysconf(_SC_PAGESIZE), inside = gc_round_up(size, page);
    uint8_t *map = mmap(NULL, inside + 2 * page, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (map == MAP_FAILED || mprotect(map + page, inside, PROT_READ | PROT_WRITE) != 0)
        ck_abort_msg("no memory");
    memset(map + page, POISON, inside);
    gc_error error = {0};
    if (mapping_gpu && inside &&
        !GC_CALL(&mapping_gpu->driver, &error, cuMemHostRegister, map + page, inside,
                 GC_CU_MEMHOSTREGISTER_DEVICEMAP))
        ck_abort_msg("%s", error.message);
    return (guarded){map, map + page + (random_below(3) ? inside - size : 0), inside + 2 * page, size};
}

void close_guarded(guarded g) {
    const size_t page = (size_t)sysconf(_SC_PAGESIZE);
    for (const uint8_t *at = g.map + page; at < g.map + g.map_size - page; at++)
        if ((at < g.bytes || at >= g.bytes + g.size) && *at != POISON)
            ck_abort_msg("a byte outside was written");
    if (mapping_gpu && g.size) mapping_gpu->driver.cuMemHostUnregister(g.map + page);
    munmap(g.map, g.map_size);
}
