// An open GPU with the kernels loaded, and its memory.
#pragma once
#include "gpu/driver.h"
#include "pred/backend.h"

typedef struct {
    const void *code; // a fatbin or PTX
    int cuda_major;   // of the toolkit that built it
} gc_image;

// NULL in a CPU-only build.
const gc_image *gc_built_in_image(void);
// The reason and its remedy in a CPU-only build; NULL in any other.
const char *gc_why_no_image(void);

// Zero means the real thing. Tests use these to stand in a failing driver or an older card.
typedef struct {
    const gc_driver *driver;
    const gc_image *image;
    int most_shared_bytes;
} gc_gpu_options;

// The first three have an entry for each width, indexed by its logarithm.
typedef enum {
    GC_SELECT_RANGE = 0,
    GC_SCATTER_SCALARS = 4,
    GC_FUSED_RANGE = 8,
    GC_SELECT_PROGRAM = 12,
    GC_SCATTER_RECORDS,
    GC_WRITE_INDEX,
    GC_WRITE_MASK,
    GC_WRITE_SCAN,
    GC_PRESCAN_BLOCKS,
    GC_ADD_BLOCK_OFFSETS,
    GC_FUNCTIONS
} gc_function;

typedef struct gc_gpu {
    gc_allocator pinned; // first, so that it leads back to the GPU
    gc_driver driver;
    int device;
    gc_handle context, module, functions[GC_FUNCTIONS];
    char name[128];
    unsigned fused_blocks, fused_warps; // the most that fit; no blocks if they can't be launched together
} gc_gpu;

// Opens the first device that CUDA_VISIBLE_DEVICES leaves.
gc_gpu *gc_open_gpu(const gc_gpu_options *options, gc_error *error);
void gc_close_gpu(gc_gpu *gpu);
// A thread needs this before other calls. Opening a queue does it, and so does pinning.
bool gc_attach_thread(const gc_gpu *gpu, gc_error *error);

typedef struct {
    gc_device_address address;
    size_t capacity;
} gc_device_buffer;

// Growing gives up the contents.
bool gc_reserve_on_device(const gc_gpu *gpu, gc_device_buffer *buffer, size_t size, gc_error *error);
void gc_release_on_device(const gc_gpu *gpu, gc_device_buffer *buffer);

// The back end that streams host memory through the GPU. It owns `gpu`, even if this fails.
gc_backend *gc_open_gpu_backend(gc_gpu *gpu, gc_kernel kernel, gc_error *error);
