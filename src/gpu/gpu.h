// An open GPU with the kernels loaded, and its memory.
#pragma once
#include "base/buffer.h"
#include "gpu/driver.h"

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

// The built-in kernels. The arrays are indexed by the logarithm of the scalars' width.
typedef struct {
    gc_handle select[4], scatter[4], fused[4];
    gc_handle select_program, scatter_any, store_words, prescan_blocks, add_block_offsets;
} gc_gpu_functions;

typedef struct gc_gpu {
    gc_allocator pinned; // first, so that it leads back to the GPU
    gc_driver driver;
    int device;
    gc_handle context, module;
    gc_gpu_functions functions;
    char name[128];
    unsigned fused_blocks, fused_warps; // the most that fit; no blocks on a card without cooperative launch
} gc_gpu;

// Opens the first device that CUDA_VISIBLE_DEVICES leaves.
gc_gpu *gc_gpu_open(const gc_gpu_options *options, gc_error *error);
void gc_gpu_close(gc_gpu *gpu);
// A thread needs this before other calls. Opening a queue does it, and so does pinning.
bool gc_gpu_attach_thread(const gc_gpu *gpu, gc_error *error);

typedef struct {
    uint8_t *data;
    size_t capacity;
} gc_device_buffer;

// Growing gives up the contents.
bool gc_device_buffer_reserve(const gc_gpu *gpu, gc_device_buffer *buffer, size_t size, gc_error *error);
void gc_device_buffer_release(const gc_gpu *gpu, gc_device_buffer *buffer);
