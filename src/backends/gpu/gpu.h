// An open GPU with the kernels loaded, and its memory.
#pragma once
#include "backends/gpu/driver.h"
#include "base/buffer.h"

#include <pthread.h>

typedef struct {
    const void *code; // a fatbin or PTX
    int cuda_major;   // of the toolkit that built it
    // The kernel that awaits a generated test: for Turing, and for later cards.
    const char *turing_program_ptx, *program_ptx;
    const char *reduction_ptx; // awaits a generated body
} gc_image;

// NULL in a CPU-only build.
const gc_image *gc_built_in_image(void);
// The reason and its remedy in a CPU-only build; NULL in any other.
const char *gc_why_no_image(void);

typedef struct {
    size_t number; // among the devices that CUDA_VISIBLE_DEVICES leaves
    bool yields;   // its core while it waits. That is a flag of the whole context, so no library may set it.
    // Zero means the real thing. Tests use these to stand in a failing driver or an older card.
    const gc_driver *driver;
    const gc_image *image;
    int most_shared_bytes;
} gc_gpu_options;

// The built-in kernels. The arrays are indexed by the logarithm of the scalars' width.
typedef struct {
    gc_handle select[4], scatter[4], fused[4];
    gc_handle select_program, reduce_rows, scatter_any, gather_rows, pack_bools, store_words, write_offsets,
        report_bad_index, prescan_blocks, add_block_offsets;
} gc_gpu_functions;

// A kernel that was compiled at run time, or failed to be.
typedef struct gc_compiled {
    struct gc_compiled *next;
    gc_handle module, function;
    gc_error failure;
    char text[]; // that was generated for it
} gc_compiled;

typedef struct {
    pthread_mutex_t lock;
    gc_compiled *first;
    size_t count;
} gc_jit_cache;

enum { GC_COUNT_SLOTS = 64 << 10 };

typedef struct {
    uint64_t *on_host, *on_device; // pinned: a count for each slot, and then whether each loan is out
    uint8_t *loans;                // on the device, one for each of the first slots
    bool is_taken[GC_COUNT_SLOTS]; // atomically
} gc_count_slots;

typedef struct gc_gpu {
    gc_allocator pinned; // first, so that it leads back to the GPU
    gc_driver driver;
    size_t number;
    int device;
    gc_handle context, module;
    gc_gpu_functions functions;
    char name[128];
    unsigned fused_blocks;       // that can run at once
    unsigned fused_shared_bytes; // the most for a block's warps
    const char *program_ptx, *reduction_ptx;
    gc_jit_cache *compiled;
    gc_count_slots *counts;
} gc_gpu;

gc_gpu *gc_gpu_open(const gc_gpu_options *options, gc_error *error);
void gc_gpu_close(gc_gpu *gpu);
// Between these the GPU's primary context is on top of the thread's own, and no call spoils a capture that is
// under way on some other stream. Only a back end and the pinned allocator see to that themselves.
bool gc_gpu_enter(const gc_gpu *gpu, gc_error *error);
void gc_gpu_leave(const gc_gpu *gpu);

typedef struct {
    gc_handle function, stream;
    size_t blocks, threads, shared_bytes;
} gc_launch;

bool gc_gpu_launch(const gc_gpu *gpu, gc_launch launch, void **arguments, gc_error *error);

typedef struct {
    uint8_t *data;
    size_t capacity;
} gc_device_buffer;

// Growing gives up the contents.
bool gc_device_buffer_reserve(const gc_gpu *gpu, gc_device_buffer *buffer, size_t size, gc_error *error);
void gc_device_buffer_release(const gc_gpu *gpu, gc_device_buffer *buffer);
