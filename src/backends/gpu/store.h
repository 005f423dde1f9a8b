// Copies host bytes to the device as kernels' parameters. A graph keeps those, where an ordinary copy would
// read the host's memory again at each replay.
#pragma once
#include "backends/gpu/gpu.h"

// `to` and `size` are multiples of 8.
bool gc_store_enqueue(const gc_gpu *gpu, uint8_t *to, const void *from, size_t size, gc_handle stream,
                      gc_error *error);
