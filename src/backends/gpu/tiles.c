#include "backends/gpu/tiles.h"

#include "base/bits.h"

enum {
    // A small input is spread over many multiprocessors, but no more thinly than this.
    LEAST_WORKERS = 4,
    // One block moves this much in less time than it takes to clear the workspace for several.
    MOST_BYTES_FOR_LONE_BLOCK = 128 << 10,
};

// What is polled lies in other lines of the cache than the counter.
typedef struct {
    uint32_t drawn, have_left;
    uint64_t kept, padding[14];
    gc_published_count published[];
} workspace;

static workspace *workspace_of(const gc_device_run *run) {
    return (workspace *)(void *)run->workspace;
}

gc_grid gc_grid_for(const gc_gpu *gpu, size_t slices, size_t most_workers, size_t bytes) {
    const size_t most_blocks = bytes <= MOST_BYTES_FOR_LONE_BLOCK ? 1 : gpu->fused_blocks;
    const size_t rounds = gc_divide_up(slices, most_blocks * most_workers);
    const size_t workers =
        gc_min(gc_max(gc_divide_up(slices, most_blocks * rounds), LEAST_WORKERS), most_workers);
    const size_t tiles = gc_divide_up(slices, workers);
    return (gc_grid){gc_min(tiles, most_blocks), workers, tiles};
}

size_t gc_most_tiles(const gc_gpu *gpu, size_t slices, size_t workers) {
    return gc_min(slices, slices / workers + gpu->fused_blocks);
}

size_t gc_tiles_workspace_size(size_t tiles) {
    return sizeof(workspace) + tiles * sizeof(gc_published_count);
}

const uint64_t *gc_tiles_kept(const gc_device_run *run) {
    return &workspace_of(run)->kept;
}

bool gc_tiles_launch(const gc_gpu *gpu, gc_handle function, gc_grid grid, size_t warp_bytes,
                     const gc_device_run *run, void *params, gc_tiles *tiles, gc_error *error) {
    if (grid.tiles >= GC_MOST_TILES)
        return gc_fail(error, GC_BAD_REQUEST,
                       "%zu elements are too many for one run on a GPU; take fewer at a time",
                       run->batch->count);
    const size_t size = gc_tiles_workspace_size(grid.tiles);
    const bool borrows = run->loan && size <= GC_LOAN_BYTES;
    workspace *memory = borrows ? (workspace *)(void *)run->loan->memory : workspace_of(run);
    *tiles = (gc_tiles){.drawn = &memory->drawn,
                        .published = memory->published,
                        .kept = run->kept,
                        .kept_copy = &memory->kept,
                        .have_left = &memory->have_left,
                        .is_on_loan = borrows ? run->loan->is_out : NULL,
                        .count = (uint32_t)grid.tiles};
    const gc_launch launch = {function, run->stream, grid.blocks, 32 * (grid.workers + 1),
                              GC_FUSED_BLOCK_BYTES + grid.workers * warp_bytes};
    const bool ok = (borrows || grid.blocks == 1 ||
                     GC_CALL(&gpu->driver, error, cuMemsetD8Async, memory, 0, size, run->stream)) &&
                    gc_gpu_launch(gpu, launch, &params, error);
    if (borrows) run->loan->is_taken = ok;
    return ok;
}
