#include "pred/backend.h"

#include "cpu/cpu.h"
#include "gpu/gpu.h"

const char *gc_kernel_name(gc_kernel kernel) {
    static const char *const names[GC_KERNELS] = {"scalar", "avx2", "avx512", "neon", "blelloch", "fused"};
    return names[kernel];
}

bool gc_kernel_is_built(gc_kernel kernel) {
    return gc_runs_on_gpu(kernel) ? gc_built_in_image() != NULL : gc_cpu_kernel_is_built(kernel);
}

gc_backend *gc_open_backend(gc_kernel kernel, gc_error *error) {
    if (!gc_runs_on_gpu(kernel)) return gc_open_cpu_backend(kernel, error);
    gc_gpu *gpu = gc_gpu_open(&(gc_gpu_options){0}, error);
    return gpu ? gc_open_gpu_backend(gpu, kernel, error) : NULL;
}

size_t gc_emitted_size(const gc_task *task, size_t count, size_t kept) {
    switch (task->emit) {
    case GC_EMIT_VALUES: return kept * task->element_size;
    case GC_EMIT_INDEX: return kept * sizeof(int64_t);
    case GC_EMIT_MASK: return count;
    case GC_EMIT_SCAN: return count * sizeof(int64_t);
    default: return 0;
    }
}

void gc_release_result(gc_result *result) {
    gc_buffer_release(&result->emitted);
    gc_buffer_release(&result->rejects);
    gc_buffer_release(&result->flags);
}
