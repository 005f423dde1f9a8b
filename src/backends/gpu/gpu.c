// Opens a GPU and manages its memory. Calls that only free things are not checked, since nothing could be
// done.
#include "backends/gpu/gpu.h"

#include "base/bits.h"
#include "launch.h"

#include <stdio.h>
#include <stdlib.h>

// How often the thread has entered and not left, and the capture mode that it had before.
static _Thread_local struct {
    unsigned depth;
    int capture_mode;
} visit;

bool gc_gpu_enter(const gc_gpu *gpu, gc_error *error) {
    if (!GC_CALL(&gpu->driver, error, cuCtxPushCurrent, gpu->context)) return false;
    if (visit.depth++ == 0) {
        visit.capture_mode = GC_CU_STREAM_CAPTURE_MODE_RELAXED;
        gpu->driver.cuThreadExchangeStreamCaptureMode(&visit.capture_mode);
    }
    return true;
}

void gc_gpu_leave(const gc_gpu *gpu) {
    if (--visit.depth == 0) gpu->driver.cuThreadExchangeStreamCaptureMode(&visit.capture_mode);
    gpu->driver.cuCtxPopCurrent(&(gc_handle){NULL});
}

bool gc_gpu_launch(const gc_gpu *gpu, gc_launch launch, void **arguments, gc_error *error) {
    return GC_CALL(&gpu->driver, error, cuLaunchKernel, launch.function, (unsigned)launch.blocks, 1, 1,
                   (unsigned)launch.threads, 1, 1, (unsigned)launch.shared_bytes, launch.stream, arguments,
                   NULL);
}

// The driver holds one lock while it pins. Registering huge pages that we have touched takes a twentieth as
// long as cuMemHostAlloc.
static void *allocate_pinned(const gc_allocator *self, size_t size, gc_error *error) {
    const gc_gpu *gpu = (const gc_gpu *)self;
    void *block = gc_allocate_pages(&size, error);
    if (block && gc_gpu_enter(gpu, error)) {
        const bool ok =
            GC_CALL(&gpu->driver, error, cuMemHostRegister, block, size, GC_CU_MEMHOSTREGISTER_DEVICEMAP);
        gc_gpu_leave(gpu);
        if (ok) return block;
    }
    free(block);
    return NULL;
}

static void release_pinned(const gc_allocator *self, void *block) {
    const gc_gpu *gpu = (const gc_gpu *)self;
    if (!gc_gpu_enter(gpu, &(gc_error){0})) return;
    gpu->driver.cuMemHostUnregister(block);
    gc_gpu_leave(gpu);
    free(block);
}

bool gc_device_buffer_reserve(const gc_gpu *gpu, gc_device_buffer *buffer, size_t size, gc_error *error) {
    if (buffer->data && size <= buffer->capacity) return true;
    const size_t capacity = gc_round_up(gc_max(size, buffer->capacity + buffer->capacity / 2 + 1), 256);
    gc_device_buffer_release(gpu, buffer);
    uint8_t *data;
    if (!GC_CALL(&gpu->driver, error, cuMemAlloc, &data, capacity)) return false;
    *buffer = (gc_device_buffer){data, capacity};
    return true;
}

void gc_device_buffer_release(const gc_gpu *gpu, gc_device_buffer *buffer) {
    if (buffer->data) gpu->driver.cuMemFree(buffer->data);
    *buffer = (gc_device_buffer){0};
}

static bool start_device(gc_gpu *gpu, const gc_image *image, bool yields, gc_error *error) {
    const gc_driver *driver = &gpu->driver;
    int version;
    if (!GC_CALL(driver, error, cuDriverGetVersion, &version)) return false;
    if (version / 1000 < image->cuda_major)
        return gc_fail_because(error, GC_UNAVAILABLE, GC_NEEDS_CPU,
                               "no usable GPU: the driver is for CUDA %d.%d, too old for this build's CUDA "
                               "%d; update it, rebuild with an older nvcc",
                               version / 1000, version % 1000 / 10, image->cuda_major);
    gc_handle context;
    if (!GC_CALL(driver, error, cuInit, 0) ||
        !GC_CALL(driver, error, cuDeviceGet, &gpu->device, (int)gpu->number) ||
        !GC_CALL(driver, error, cuDeviceGetName, gpu->name, sizeof gpu->name, gpu->device) ||
        (yields && !GC_CALL(driver, error, cuDevicePrimaryCtxSetFlags, gpu->device, GC_CU_CTX_SCHED_YIELD)) ||
        !GC_CALL(driver, error, cuDevicePrimaryCtxRetain, &context, gpu->device))
        return false;
    gpu->context = context;
    return gc_gpu_enter(gpu, error);
}

static bool find_function(gc_gpu *gpu, gc_handle *function, const char *name, gc_error *error) {
    return GC_CALL(&gpu->driver, error, cuModuleGetFunction, function, gpu->module, name);
}

static bool find_for_each_width(gc_gpu *gpu, gc_handle functions[4], const char *stem, gc_error *error) {
    bool ok = true;
    for (int k = 0; ok && k < 4; k++) {
        char name[32];
        snprintf(name, sizeof name, "%s_%d", stem, 1 << k);
        ok = find_function(gpu, &functions[k], name, error);
    }
    return ok;
}

static bool load_functions(gc_gpu *gpu, const gc_image *image, gc_error *error) {
    gc_gpu_functions *functions = &gpu->functions;
    gc_handle module;
    if (!GC_CALL(&gpu->driver, error, cuModuleLoadData, &module, image->code)) return false;
    gpu->module = module;
    return find_for_each_width(gpu, functions->select, "gc_select", error) &&
           find_for_each_width(gpu, functions->scatter, "gc_scatter", error) &&
           find_for_each_width(gpu, functions->fused, "gc_fused", error) &&
           find_function(gpu, &functions->select_program, "gc_select_program", error) &&
           find_function(gpu, &functions->reduce_rows, "gc_reduce_rows", error) &&
           find_function(gpu, &functions->scatter_any, "gc_scatter_any", error) &&
           find_function(gpu, &functions->gather_rows, "gc_gather_rows", error) &&
           find_function(gpu, &functions->pack_bools, "gc_pack_bools", error) &&
           find_function(gpu, &functions->store_words, "gc_store_words", error) &&
           find_function(gpu, &functions->write_offsets, "gc_write_offsets", error) &&
           find_function(gpu, &functions->report_bad_index, "gc_report_bad_index", error) &&
           find_function(gpu, &functions->prescan_blocks, "gc_prescan_blocks", error) &&
           find_function(gpu, &functions->add_block_offsets, "gc_add_block_offsets", error);
}

static bool get_attribute(const gc_gpu *gpu, int attribute, int *value, gc_error *error) {
    return GC_CALL(&gpu->driver, error, cuDeviceGetAttribute, value, attribute, gpu->device);
}

// One block for each multiprocessor, with all of its shared memory.
static bool fit_fused(gc_gpu *gpu, const gc_image *image, int most_shared_bytes, gc_error *error) {
    int multiprocessors, generation;
    if (!get_attribute(gpu, GC_CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, &multiprocessors, error) ||
        !get_attribute(gpu, GC_CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, &generation, error) ||
        (!most_shared_bytes && !get_attribute(gpu, GC_CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN,
                                              &most_shared_bytes, error)))
        return false;
    gpu->program_ptx = generation < 8 ? image->turing_program_ptx : image->program_ptx;
    gpu->reduction_ptx = image->reduction_ptx;
    gpu->fused_blocks = (unsigned)multiprocessors;
    gpu->fused_shared_bytes = (unsigned)(most_shared_bytes - GC_FUSED_BLOCK_BYTES);
    for (size_t k = 0; k < GC_LENGTH(gpu->functions.fused); k++)
        if (!GC_CALL(&gpu->driver, error, cuFuncSetAttribute, gpu->functions.fused[k],
                     GC_CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, most_shared_bytes))
            return false;
    return true;
}

static bool open_count_slots(gc_gpu *gpu, gc_error *error) {
    gc_count_slots *slots = gpu->counts;
    slots->on_host = allocate_pinned(&gpu->pinned, (GC_COUNT_SLOTS + GC_LOANS) * sizeof(uint64_t), error);
    if (!slots->on_host) return false;
    memset(slots->on_host + GC_COUNT_SLOTS, 0, GC_LOANS * sizeof(uint64_t));
    return GC_CALL(&gpu->driver, error, cuMemHostGetDevicePointer, &slots->on_device, slots->on_host, 0) &&
           GC_CALL(&gpu->driver, error, cuModuleGetGlobal, &slots->loans, NULL, gpu->module, "gc_loans");
}

gc_gpu *gc_gpu_open(const gc_gpu_options *options, gc_error *error) {
    const gc_image *image = options->image ? options->image : gc_built_in_image();
    if (!image) {
        gc_error_set_cause(error, GC_UNAVAILABLE, GC_NEEDS_CPU,
                           "no usable GPU: this build has no GPU kernels: %s", gc_why_no_image());
        return NULL;
    }
    gc_gpu *gpu = gc_allocate(1, sizeof *gpu + sizeof *gpu->compiled + sizeof *gpu->counts, error);
    if (!gpu) return NULL;
    gpu->compiled = (gc_jit_cache *)(gpu + 1);
    gpu->counts = (gc_count_slots *)(gpu->compiled + 1);
    pthread_mutex_init(&gpu->compiled->lock, NULL);
    gpu->pinned = (gc_allocator){allocate_pinned, release_pinned};
    if (options->driver) gpu->driver = *options->driver;
    gpu->number = options->number;
    const bool has_started = (options->driver || gc_driver_load(&gpu->driver, error)) &&
                             start_device(gpu, image, options->yields, error);
    const bool ok = has_started && load_functions(gpu, image, error) &&
                    fit_fused(gpu, image, options->most_shared_bytes, error) && open_count_slots(gpu, error);
    if (has_started) gc_gpu_leave(gpu);
    if (ok) return gpu;
    gc_gpu_close(gpu);
    return NULL;
}

void gc_gpu_close(gc_gpu *gpu) {
    for (gc_compiled *entry = gpu->compiled->first, *next; entry; entry = next) {
        next = entry->next;
        if (entry->module) gpu->driver.cuModuleUnload(entry->module);
        free(entry);
    }
    pthread_mutex_destroy(&gpu->compiled->lock);
    if (gpu->counts->on_host) release_pinned(&gpu->pinned, gpu->counts->on_host);
    if (gpu->module) gpu->driver.cuModuleUnload(gpu->module);
    if (gpu->context) gpu->driver.cuDevicePrimaryCtxRelease(gpu->device);
    free(gpu);
}
