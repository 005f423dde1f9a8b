// Writes a warp's slice to any output, from rows of any size, stride and alignment. Only kept rows are read.
#pragma once
#include "slice.cuh"

// Each lane has the flags of `run_length` consecutive elements, at most 32.
struct SelectedSlice {
    uint64_t first, index; // of its first element: in the batch, and as `i`
    unsigned length, run_length;
    Selection selection;
    uint64_t kept_before;
    bool is_last;
};

// Shared memory for a list of positions within a slice.
__host__ __device__ constexpr unsigned list_bytes(unsigned run_length) {
    return 32 * run_length * sizeof(uint16_t);
}

__device__ inline unsigned listed(SharedAddress list, unsigned rank) {
    return shared_at<uint16_t>(list + rank * sizeof(uint16_t));
}

// Lists the positions of the set flags, in order. `before` counts those of the earlier lanes.
__device__ inline void list_positions(SharedAddress list, uint32_t flags, unsigned before,
                                      unsigned run_length) {
    const unsigned run_start = lane_index() * run_length;
    SharedAddress at = list + (before + __popc(flags)) * sizeof(uint16_t);
    __syncwarp();
#pragma unroll 1
    while (flags) {
        const unsigned last = highest_bit(flags);
        at -= sizeof(uint16_t);
        shared_at<uint16_t>(at) = uint16_t(run_start + last);
        flags ^= 1U << last;
    }
    __syncwarp();
}

// The lanes take consecutive units of the output, so stores coalesce whatever the size of a row. Several
// loads go out before any is used, since the rows may be in global memory.
template <typename Unit>
__device__ inline void copy_listed_rows(const gc_launch_output &output, uint8_t *to, const uint8_t *rows,
                                        int64_t stride, SharedAddress list, unsigned count) {
    constexpr int DEPTH = sizeof(Unit) == 16 ? 4 : 8;
    const unsigned size = output.row_size;
    const unsigned row_step = 32 * output.reciprocal >> 16, byte_step = 32 * sizeof(Unit) - row_step * size;
    unsigned row = lane_index() * output.reciprocal >> 16, byte = lane_index() * sizeof(Unit) - row * size;
    Unit *out = reinterpret_cast<Unit *>(to) + lane_index();
#pragma unroll 1
    for (int64_t left = int64_t{count} * (size / sizeof(Unit)); left > 0;
         left -= 32 * DEPTH, out += 32 * DEPTH) {
        const int mine = int(min(left, int64_t{32 * DEPTH})) - int(lane_index());
        Unit units[DEPTH];
#pragma unroll
        for (int k = 0; k < DEPTH; k++) {
            if (32 * k < mine)
                units[k] = *reinterpret_cast<const Unit *>(rows + listed(list, row) * stride + byte);
            row += row_step;
            byte += byte_step;
            if (byte >= size) row++, byte -= size;
        }
#pragma unroll
        for (int k = 0; k < DEPTH; k++)
            if (32 * k < mine) out[32 * k] = units[k];
    }
}

// Writes `count` listed rows from item `offset` on. `rows` is the slice's first.
__device__ inline void write_rows(const gc_launch_output &output, uint64_t offset, const uint8_t *rows,
                                  int64_t stride, SharedAddress list, unsigned count) {
    uint8_t *to = output.buffer.data + offset * output.row_size;
    count = part_below(offset, count, output.buffer.capacity);
    switch (output.unit) {
    case 16: copy_listed_rows<uint4>(output, to, rows, stride, list, count); break;
    case 8: copy_listed_rows<uint2>(output, to, rows, stride, list, count); break;
    case 4: copy_listed_rows<uint32_t>(output, to, rows, stride, list, count); break;
    case 2: copy_listed_rows<uint16_t>(output, to, rows, stride, list, count); break;
    default: copy_listed_rows<uint8_t>(output, to, rows, stride, list, count); break;
    }
}

// At any alignment.
template <typename T> __device__ inline void store_item(uint8_t *data, uint64_t item, T value) {
    if (reinterpret_cast<uintptr_t>(data) % sizeof(T) == 0) {
        reinterpret_cast<T *>(data)[item] = value;
        return;
    }
#pragma unroll 1
    for (unsigned byte = 0; byte < sizeof(T); byte++)
        data[item * sizeof(T) + byte] = uint8_t(value >> 8 * byte);
}

__device__ inline void write_indices(const gc_output_buffer &buffer, const SelectedSlice &slice,
                                     SharedAddress list) {
    const unsigned count = part_below(slice.kept_before, slice.selection.warp_total, buffer.capacity);
#pragma unroll 1
    for (unsigned rank = lane_index(); rank < count; rank += 32)
        store_item<uint64_t>(buffer.data, slice.kept_before + rank, slice.index + listed(list, rank));
}

// The mask, the scan and the flags, which have an entry for every element. For the flags, the slice must
// start at a multiple of 32.
__device__ inline void write_for_each_element(const gc_launch_output &output, const SelectedSlice &slice) {
    const gc_output_buffer &buffer = output.buffer;
    // The last word of flags is written whole.
    const unsigned padding = slice.is_last ? -unsigned(slice.first + slice.length) % 64 : 0;
    const unsigned reciprocal = (1 << 16) / slice.run_length + 1;
#pragma unroll 1
    for (unsigned start = 0; start < slice.length + padding; start += 32) {
        const unsigned position = start + lane_index(), owner = position * reciprocal >> 16;
        const unsigned bit = position - owner * slice.run_length;
        const uint32_t flags = __shfl_sync(ALL_LANES, uint32_t(slice.selection.flags), owner);
        const unsigned before = __shfl_sync(ALL_LANES, slice.selection.before, owner);
        const bool is_present = position < slice.length, flag = is_present && flags >> bit & 1;
        const uint64_t element = slice.first + position;
        if (output.kind == GC_OUT_FLAGS) {
            const uint32_t word = __ballot_sync(ALL_LANES, flag);
            if (lane_index() == 0 && element / 64 < buffer.capacity)
                store_item<uint32_t>(buffer.data, element / 32, word);
        } else if (is_present && element < buffer.capacity) {
            if (output.kind == GC_OUT_MASK)
                buffer.data[element] = flag;
            else
                store_item<uint64_t>(buffer.data, element,
                                     slice.kept_before + before + __popc(flags & low_bits(bit)));
        }
    }
}

// Which positions the list holds. Outputs that follow one another share it.
enum class Listed { NOTHING, KEPT, REJECTS };

// `rows` is the slice's first row in the output's column, in global or shared memory.
__device__ inline void emit_slice(const gc_launch_output &output, const SelectedSlice &slice,
                                  const uint8_t *rows, int64_t stride, SharedAddress list, Listed &in_list) {
    const bool rejects = output.kind == GC_OUT_REJECTS;
    if (!rejects && output.kind != GC_OUT_KEPT && output.kind != GC_OUT_INDEX)
        return write_for_each_element(output, slice);
    const unsigned count = rejects ? slice.length - slice.selection.warp_total : slice.selection.warp_total;
    if (count == 0) return;

    const Listed wanted = rejects ? Listed::REJECTS : Listed::KEPT;
    if (in_list != wanted) {
        uint32_t flags = uint32_t(slice.selection.flags);
        unsigned before = slice.selection.before;
        if (rejects) {
            const unsigned run_start = lane_index() * slice.run_length;
            flags = ~flags & uint32_t(low_bits(part_below(run_start, slice.run_length, slice.length)));
            before = run_start - before;
        }
        list_positions(list, flags, before, slice.run_length);
        in_list = wanted;
    }
    if (output.kind == GC_OUT_INDEX)
        write_indices(output.buffer, slice, list);
    else
        write_rows(output, rejects ? slice.first - slice.kept_before : slice.kept_before, rows, stride, list,
                   count);
}
