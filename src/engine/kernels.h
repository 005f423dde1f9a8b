// The kernels that users can name, and the back end behind each.
#pragma once
#include "base/isa.h"
#include "pred/backend.h"

typedef enum { GC_SCALAR, GC_AVX2, GC_AVX512, GC_NEON, GC_BLELLOCH, GC_FUSED, GC_KERNELS } gc_kernel;

const char *gc_kernel_name(gc_kernel kernel);
bool gc_kernel_is_on_gpu(gc_kernel kernel);
bool gc_kernel_is_built(gc_kernel kernel);
bool gc_kernel_runs_on_this_cpu(gc_kernel kernel);
// What the host's share of the work should use: a CPU kernel's own set, or else the best that can run.
gc_isa gc_kernel_isa(gc_kernel kernel);
gc_kernel gc_kernel_best_on_cpu(void);
// Whether `fused` would have the driver compile a kernel for this task.
bool gc_kernel_needs_compiling(const gc_task *task);

// If the kernel can't run here, the error's code is GC_UNAVAILABLE.
gc_backend *gc_kernel_open(gc_kernel kernel, gc_error *error);
