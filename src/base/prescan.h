// Blelloch's exclusive prefix sum, one level at a time, as cuda/prescan.cuh does it with a thread for each
// pair. The count is a power of two, and a level's pairs are `stride` apart.
#pragma once
#include <stddef.h>
#include <stdint.h>

// Strides go from 1 up to half the count. Each node becomes the sum of the leaves below it.
static inline void gc_sweep_up(uint64_t *tree, size_t count, size_t stride) {
    for (size_t right = 2 * stride - 1; right < count; right += 2 * stride)
        tree[right] += tree[right - stride];
}

// Strides go back down, once the root is cleared. Each node becomes the sum of the leaves before it.
static inline void gc_sweep_down(uint64_t *tree, size_t count, size_t stride) {
    for (size_t right = 2 * stride - 1; right < count; right += 2 * stride) {
        const uint64_t left_sum = tree[right - stride];
        tree[right - stride] = tree[right];
        tree[right] += left_sum;
    }
}
