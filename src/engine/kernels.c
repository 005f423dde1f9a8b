#include "engine/kernels.h"

#include "backends/cpu/cpu.h"
#include "backends/gpu/backend.h"
#include "backends/gpu/shared.h"

static const struct {
    const char *name;
    bool is_on_gpu;
    gc_isa isa;
} kernels[GC_KERNELS] = {
    [GC_SCALAR] = {"scalar", .isa = GC_ISA_SCALAR},  [GC_AVX2] = {"avx2", .isa = GC_ISA_AVX2},
    [GC_AVX512] = {"avx512", .isa = GC_ISA_AVX512},  [GC_NEON] = {"neon", .isa = GC_ISA_NEON},
    [GC_BLELLOCH] = {"blelloch", .is_on_gpu = true}, [GC_FUSED] = {"fused", .is_on_gpu = true},
};

const char *gc_kernel_name(gc_kernel kernel) {
    return kernels[kernel].name;
}

bool gc_kernel_is_on_gpu(gc_kernel kernel) {
    return kernels[kernel].is_on_gpu;
}

bool gc_kernel_is_built(gc_kernel kernel) {
    return kernels[kernel].is_on_gpu ? gc_built_in_image() != NULL : gc_isa_is_built(kernels[kernel].isa);
}

bool gc_kernel_runs_on_this_cpu(gc_kernel kernel) {
    return !kernels[kernel].is_on_gpu && gc_isa_can_run(kernels[kernel].isa);
}

gc_isa gc_kernel_isa(gc_kernel kernel) {
    return gc_kernel_runs_on_this_cpu(kernel) ? kernels[kernel].isa : gc_isa_best();
}

gc_kernel gc_kernel_best_on_cpu(void) {
    for (gc_kernel kernel = 0; kernel < GC_KERNELS; kernel++)
        if (!kernels[kernel].is_on_gpu && kernels[kernel].isa == gc_isa_best()) return kernel;
    return GC_SCALAR;
}

bool gc_kernel_needs_compiling(const gc_task *task) {
    return !gc_fused_is_built_in(task);
}

gc_backend *gc_kernel_open(gc_kernel kernel, gc_error *error) {
    if (kernels[kernel].is_on_gpu) {
        const gc_gpu *gpu = gc_shared_gpu(0, error);
        return gpu ? gc_gpu_open_backend(gpu, kernel == GC_FUSED ? GC_ONE_PASS : GC_THREE_STEPS, error)
                   : NULL;
    }
    if (gc_isa_can_run(kernels[kernel].isa)) return gc_cpu_open_backend(kernels[kernel].isa, error);
    gc_error_set(error, GC_UNAVAILABLE, "this processor can't run the %s kernel; choose the kernel %s",
                 kernels[kernel].name, gc_kernel_name(gc_kernel_best_on_cpu()));
    return NULL;
}
