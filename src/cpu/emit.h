// Writes a block's share of one output, touching nothing outside the batch's columns and capacities.
#pragma once
#include "cpu/kernels.h"

// The most elements in a block: one register of the narrowest.
enum { GC_LARGEST_BLOCK = sizeof(gc_register) };

typedef struct {
    gc_block block;
    uint64_t flags[GC_LARGEST_BLOCK / 64]; // bits past the count are clear
    size_t kept, kept_before;              // in the block, and in the batch before it
} gc_selected_block;

void gc_cpu_emit(const gc_cpu_kernels *kernels, const gc_task *task, size_t output,
                 const gc_selected_block *selected);
