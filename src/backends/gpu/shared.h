// The GPUs of the process. Each is opened when it is first wanted, and stays open, since a captured graph may
// need its kernels at any later time.
#pragma once
#include "backends/gpu/gpu.h"

// NULL on failure.
const gc_gpu *gc_shared_gpu(size_t number, gc_error *error);
// When none is in use: closes every GPU, and opens later ones with these options.
void gc_shared_gpus_reset(const gc_gpu_options *options);
