// Has the driver compile a kernel with generated text in it. Each text is compiled once for an open GPU,
// and the driver keeps its own cache on disk.
#pragma once
#include "backends/gpu/gpu.h"

// A kernel that awaits generated text.
typedef struct {
    const char *name, *ptx;
} gc_template;

// From any thread that has the GPU's context. The function lasts as long as the GPU is open. A failure is
// remembered too.
gc_handle gc_jit_function(const gc_gpu *gpu, gc_template kernel, const char *text, gc_error *error);
