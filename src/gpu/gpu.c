// The results of calls that only give things back are ignored: the work is over, and nothing could be done.
#include "gpu/gpu.h"

#include "base/bits.h"
#include "launch.h"

#include <stdlib.h>

bool gc_attach_thread(const gc_gpu *gpu, gc_error *error) {
    return GC_CALL(&gpu->driver, error, set_context, gpu->context);
}

// The driver holds one lock while it pins. Huge pages that are already there take it a twentieth as long as
// memory of its own.
static void *allocate_pinned(const gc_allocator *self, size_t size, gc_error *error) {
    const gc_gpu *gpu = (const gc_gpu *)self;
    void *block = gc_allocate_pages(&size, error);
    if (block && gc_attach_thread(gpu, error) &&
        GC_CALL(&gpu->driver, error, pin, block, size, CUDA_HOST_MAPPED))
        return block;
    free(block);
    return NULL;
}

static void release_pinned(const gc_allocator *self, void *block) {
    ((const gc_gpu *)self)->driver.unpin(block);
    free(block);
}

bool gc_reserve_on_device(const gc_gpu *gpu, gc_device_buffer *buffer, size_t size, gc_error *error) {
    if (buffer->address && size <= buffer->capacity) return true;
    const size_t capacity = gc_round_up(gc_max(size, buffer->capacity + buffer->capacity / 2 + 1), 256);
    gc_release_on_device(gpu, buffer);
    gc_device_address address;
    if (!GC_CALL(&gpu->driver, error, allocate, &address, capacity)) return false;
    *buffer = (gc_device_buffer){address, capacity};
    return true;
}

void gc_release_on_device(const gc_gpu *gpu, gc_device_buffer *buffer) {
    if (buffer->address) gpu->driver.free(buffer->address);
    *buffer = (gc_device_buffer){0};
}

static bool start_device(gc_gpu *gpu, const gc_image *image, gc_error *error) {
    const gc_driver *driver = &gpu->driver;
    int version;
    if (!GC_CALL(driver, error, version, &version)) return false;
    if (version / 1000 < image->cuda_major)
        return gc_fail(
            error,
            "no usable GPU: the driver is for CUDA %d.%d, too old for this build's CUDA %d; update it, "
            "rebuild with an older nvcc, or use --backend cpu",
            version / 1000, version % 1000 / 10, image->cuda_major);
    gc_handle context;
    if (!GC_CALL(driver, error, init, 0) || !GC_CALL(driver, error, get_device, &gpu->device, 0) ||
        !GC_CALL(driver, error, device_name, gpu->name, sizeof gpu->name, gpu->device) ||
        !GC_CALL(driver, error, context_flags, gpu->device, CUDA_YIELD_WHILE_WAITING) ||
        !GC_CALL(driver, error, retain_context, &context, gpu->device))
        return false;
    gpu->context = context;
    return gc_attach_thread(gpu, error);
}

static bool load_functions(gc_gpu *gpu, const gc_image *image, gc_error *error) {
    static const char *const names[GC_FUNCTIONS] = {
        "gc_select_1",  "gc_select_2",  "gc_select_4",       "gc_select_8",         "gc_scatter_1",
        "gc_scatter_2", "gc_scatter_4", "gc_scatter_8",      "gc_fused_1",          "gc_fused_2",
        "gc_fused_4",   "gc_fused_8",   "gc_select_program", "gc_scatter_records",  "gc_emit_index",
        "gc_emit_mask", "gc_emit_scan", "gc_prescan_blocks", "gc_add_block_offsets"};
    gc_handle module;
    if (!GC_CALL(&gpu->driver, error, load_module, &module, image->code)) return false;
    gpu->module = module;
    for (size_t k = 0; k < GC_FUNCTIONS; k++)
        if (!GC_CALL(&gpu->driver, error, get_function, &gpu->functions[k], module, names[k])) return false;
    return true;
}

// One block for each multiprocessor, with as many warps as its shared memory holds.
static bool fit_fused(gc_gpu *gpu, int most_shared_bytes, gc_error *error) {
    const gc_driver *driver = &gpu->driver;
    int multiprocessors, cooperative;
    if (!GC_CALL(driver, error, device_attribute, &multiprocessors, CUDA_MULTIPROCESSORS, gpu->device) ||
        !GC_CALL(driver, error, device_attribute, &cooperative, CUDA_COOPERATIVE_LAUNCH, gpu->device) ||
        (!most_shared_bytes && !GC_CALL(driver, error, device_attribute, &most_shared_bytes,
                                        CUDA_MOST_SHARED_PER_BLOCK, gpu->device)))
        return false;
    gpu->fused_blocks = cooperative ? (unsigned)gc_min((unsigned)multiprocessors, GC_FUSED_MAX_BLOCKS) : 0;
    gpu->fused_warps = (unsigned)gc_min(
        (unsigned)(most_shared_bytes - GC_FUSED_BLOCK_BYTES) / GC_FUSED_WARP_BYTES, GC_FUSED_MAX_WARPS);
    for (size_t k = GC_FUSED_RANGE; k < GC_FUSED_RANGE + 4; k++)
        if (!GC_CALL(driver, error, function_attribute, gpu->functions[k], CUDA_FUNCTION_DYNAMIC_SHARED,
                     (int)gpu->fused_warps * GC_FUSED_WARP_BYTES))
            return false;
    return true;
}

gc_gpu *gc_open_gpu(const gc_gpu_options *options, gc_error *error) {
    const gc_image *image = options->image ? options->image : gc_built_in_image();
    if (!image) {
        gc_set_error(error, GC_FAILED,
                     "no usable GPU: this build has no GPU kernels: %s, or use --backend cpu",
                     gc_why_no_image());
        return NULL;
    }
    gc_gpu *gpu = gc_allocate(1, sizeof *gpu, error);
    if (!gpu) return NULL;
    gpu->pinned = (gc_allocator){allocate_pinned, release_pinned};
    if (options->driver) gpu->driver = *options->driver;
    if ((options->driver || gc_load_driver(&gpu->driver, error)) && start_device(gpu, image, error) &&
        load_functions(gpu, image, error) && fit_fused(gpu, options->most_shared_bytes, error))
        return gpu;
    gc_close_gpu(gpu);
    return NULL;
}

void gc_close_gpu(gc_gpu *gpu) {
    if (gpu->module) gpu->driver.unload_module(gpu->module);
    if (gpu->context) gpu->driver.release_context(gpu->device);
    free(gpu);
}
