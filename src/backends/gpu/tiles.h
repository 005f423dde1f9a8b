// Cuts a batch's slices into tiles for the fused kernel, and launches it. cuda/tiles.cuh is the other side.
#pragma once
#include "backends/gpu/device_run.h"
#include "launch.h"

typedef struct {
    size_t blocks, workers, tiles;
} gc_grid;

// `bytes` is about the most that the run moves.
gc_grid gc_grid_for(const gc_gpu *gpu, size_t slices, size_t most_workers, size_t bytes);
// Of any grid for up to that many slices, with room for at least that many workers.
size_t gc_most_tiles(const gc_gpu *gpu, size_t slices, size_t workers);
// What a launch uses of the workspace, from its start. A multiple of 16.
size_t gc_tiles_workspace_size(size_t tiles);
// The number kept, for later kernels to read.
const uint64_t *gc_tiles_kept(const gc_device_run *run);
// Fills in `tiles`, which is part of the parameters.
bool gc_tiles_launch(const gc_gpu *gpu, gc_handle function, gc_grid grid, size_t warp_bytes,
                     const gc_device_run *run, void *params, gc_tiles *tiles, gc_error *error);
