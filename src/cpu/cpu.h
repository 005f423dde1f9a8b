// The CPU back end.
#pragma once
#include "pred/backend.h"

bool gc_cpu_kernel_is_built(gc_kernel kernel);
bool gc_cpu_can_run(gc_kernel kernel);
gc_kernel gc_best_cpu_kernel(void);
gc_backend *gc_open_cpu_backend(gc_kernel kernel, gc_error *error);
