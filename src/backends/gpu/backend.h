// The GPU as a back end, for batches in host memory.
#pragma once
#include "backends/gpu/device_task.h"

gc_backend *gc_gpu_open_backend(const gc_gpu *gpu, gc_gpu_method method, gc_error *error);
