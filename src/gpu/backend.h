// The back end that streams host memory through the GPU.
#pragma once
#include "gpu/device_task.h"

// It owns `gpu`, even if this fails.
gc_backend *gc_gpu_open_backend(gc_gpu *gpu, gc_gpu_method method, gc_error *error);
