// Writes a part's share of one output, touching nothing outside the batch's columns.
#pragma once
#include "backends/cpu/kernels.h"

// Nothing is written from item `capacity` of the output on. The part's flags are left as they were.
void gc_cpu_emit(const gc_cpu_kernels *kernels, const gc_task *task, const gc_batch *batch,
                 const gc_part *part, size_t output, size_t capacity);
