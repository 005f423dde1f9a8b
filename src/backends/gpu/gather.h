// Wide rows are too few to occupy the card where they lie. So a kernel only lists them, and cuda/gather.cuh
// copies them.
#pragma once
#include "backends/gpu/device_run.h"
#include "launch.h"

enum { GC_WIDE_ROW = 1024 };

// Makes an output of rows into one of their positions, with room for `count`.
void gc_list_rows(gc_launch_output *output, uint8_t *indices, size_t count);
// `kept` is the batch's count, in the device's own memory.
bool gc_gather_enqueue(const gc_gpu *gpu, const gc_task *task, const gc_device_run *run, size_t output,
                       const uint8_t *indices, const uint64_t *kept, gc_error *error);
