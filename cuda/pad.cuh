// Zeroes the rest of an output while the number kept is still unknown. Each dropped element zeroes one row,
// counting back from the input's length, and so between them they cover just what follows the last kept.
#pragma once
#include "warp.cuh"

// `most_kept` counts the kept up to the slice's end, and all elements after it.
__device__ inline void pad_for_dropped(const gc_output_buffer &output, unsigned row_size, uint64_t most_kept,
                                       unsigned dropped) {
    unsigned size = part_below(most_kept, dropped, output.capacity) * row_size;
    if (size == 0) return;
    uint8_t *to = output.data + most_kept * row_size;
    const unsigned head = min(size, unsigned(-reinterpret_cast<uintptr_t>(to) % 16));
    if (lane_index() < head) to[lane_index()] = 0;
    to += head, size -= head;
#pragma unroll 1
    for (unsigned word = lane_index(); word < size / 16; word += 32)
        reinterpret_cast<uint4 *>(to)[word] = {};
    if (lane_index() < size % 16) to[size / 16 * 16 + lane_index()] = 0;
    __syncwarp();
}
