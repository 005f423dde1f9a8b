// Writes a warp's slice to any output, from rows of any size, stride and alignment. Only kept rows are read.
#pragma once
#include "slice.cuh"

// Each lane has the flags of `run_length` consecutive elements, at most 32.
struct SelectedSlice {
    uint64_t number;
    uint64_t first, index; // of its first element: in the batch, and as `i`
    unsigned length, run_length;
    Selection selection;
    uint64_t kept_before;
    const uint64_t *shape; // that coordinates are in
    bool is_last;
    bool shares_words; // of flags, with other slices; they have been cleared
};

constexpr gc_output_facts ANY_OUTPUT = {~0U, true, false, true, ~0U, 0};
constexpr unsigned ROW_KINDS = 1 << GC_OUT_KEPT | 1 << GC_OUT_REJECTS,
                   LISTED_KINDS = ROW_KINDS | 1 << GC_OUT_INDEX | 1 << GC_OUT_COORDINATES;

// `kinds` has a bit for each. The output is looked at only if the facts leave it open.
__device__ inline bool is_of(const gc_launch_output &output, const gc_output_facts &facts, unsigned kinds) {
    return (facts.kinds & ~kinds) == 0 || (facts.kinds & kinds) >> output.kind & 1;
}

__device__ inline unsigned row_size_of(const gc_launch_output &output, const gc_output_facts &facts) {
    return facts.row_size ? facts.row_size : output.row_size;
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

// The same, where many are set: a visit to each flag takes fewer instructions than a search for those.
__device__ inline void list_many_positions(SharedAddress list, uint32_t flags, unsigned before,
                                           unsigned run_length) {
    SharedAddress at = list + before * sizeof(uint16_t);
    __syncwarp();
#pragma unroll
    for (unsigned done = 0; done < GC_PROGRAM_MAX_RUN; done += 4) {
        if (done >= run_length) break;
#pragma unroll
        for (unsigned k = done; k < done + 4; k++) {
            if (!(flags >> k & 1)) continue;
            shared_at<uint16_t>(at) = uint16_t(lane_index() * run_length + k);
            at += sizeof(uint16_t);
        }
    }
    __syncwarp();
}

// The same, a run at a time. Where runs are nearly full, lanes that each list their own would all store to
// one bank.
__device__ inline void list_dense_positions(SharedAddress list, uint32_t flags, unsigned before,
                                            unsigned run_length) {
    __syncwarp();
#pragma unroll 4
    for (unsigned owner = 0; owner < 32; owner++) {
        const uint32_t run_flags = __shfl_sync(ALL_LANES, flags, owner);
        const unsigned rank =
            __shfl_sync(ALL_LANES, before, owner) + __popc(run_flags & low_bits_32(lane_index()));
        if (run_flags >> lane_index() & 1)
            shared_at<uint16_t>(list + rank * sizeof(uint16_t)) = uint16_t(owner * run_length + lane_index());
    }
    __syncwarp();
}

__device__ inline void list_picked(SharedAddress list, uint32_t flags, unsigned before, unsigned picked,
                                   unsigned run_length) {
    constexpr unsigned DENSE_SLICE = 800; // of at most 1024 positions
    if (picked <= 4 * run_length + 32)
        list_positions(list, flags, before, run_length);
    else if (picked <= DENSE_SLICE)
        list_many_positions(list, flags, before, run_length);
    else
        list_dense_positions(list, flags, before, run_length);
}

// A slice's rows, in a stage or in their column. DEPTH loads go out before any is used.
struct StagedRows {
    template <typename Unit> static constexpr int DEPTH = 4;
    SharedAddress first;
    unsigned stride;

    template <typename Unit> __device__ Unit load(unsigned row, unsigned unit) const {
        return shared_at<Unit>(first + row * stride + unit * sizeof(Unit));
    }
};

struct GlobalRows {
    template <typename Unit> static constexpr int DEPTH = sizeof(Unit) >= 4 ? 64 / sizeof(Unit) : 16;
    const uint8_t *first;
    int64_t stride;

    // Rows that lie too far apart for 32-bit offsets are given a unit of one byte. The stride is cut to 32
    // bits before it is divided: else nvcc makes a 64-bit shift by 31 of it, which CUDA 13.0's ptxas gets
    // wrong.
    template <typename Unit> __device__ Unit load(unsigned row, unsigned unit) const {
        if constexpr (sizeof(Unit) == 1)
            return __ldg(first + row * stride + unit);
        else
            return __ldg(reinterpret_cast<const Unit *>(first) +
                         int(row * unsigned(int(stride) / int(sizeof(Unit))) + unit));
    }
};

// Writes `count` units, of which `load` gives each by its number. The lanes take consecutive ones, so stores
// coalesce.
template <int DEPTH, typename Unit, typename Load>
__device__ inline void copy_units(Unit *to, unsigned count, Load load) {
    Unit units[DEPTH];
    unsigned own = lane_index(), left = count;
    to += own;
#pragma unroll 1
    for (; left >= 32 * DEPTH; left -= 32 * DEPTH, own += 32 * DEPTH, to += 32 * DEPTH) {
#pragma unroll
        for (int k = 0; k < DEPTH; k++)
            units[k] = load(own + 32 * k);
#pragma unroll
        for (int k = 0; k < DEPTH; k++)
            to[32 * k] = units[k];
    }
    // A lane past the end loads the last unit again: that is cheaper than a branch.
    constexpr int REST = DEPTH > 8 ? 8 : DEPTH;
#pragma unroll 1
    for (int rest = left; rest > 0; rest -= 32 * REST, own += 32 * REST, to += 32 * REST) {
#pragma unroll
        for (int k = 0; k < REST; k++)
            units[k] = load(min(own + 32 * k, count - 1));
#pragma unroll
        for (int k = 0; k < REST; k++)
            if (own + 32 * k < count) to[32 * k] = units[k];
    }
}

template <typename Unit, typename Rows>
__device__ inline void copy_listed_rows(Unit *to, unsigned row_size, unsigned reciprocal, Rows rows,
                                        SharedAddress list, unsigned count) {
    constexpr int DEPTH = Rows::template DEPTH<Unit>;
    const unsigned width = row_size / sizeof(Unit);
    if (width == 1)
        return copy_units<DEPTH>(
            to, count, [&](unsigned unit) { return rows.template load<Unit>(listed(list, unit), 0); });
    const unsigned rows_at_once = reciprocal ? count : 1;
#pragma unroll 1
    for (unsigned done = 0; done < count; done += rows_at_once, to += width, list += sizeof(uint16_t))
        copy_units<DEPTH>(to, rows_at_once * width, [&](unsigned unit) {
            const unsigned rank = __umulhi(unit, reciprocal);
            return rows.template load<Unit>(listed(list, rank), unit - rank * width);
        });
}

template <typename Rows>
__device__ inline void write_rows(const gc_launch_output &output, const gc_output_facts &facts, uint8_t *to,
                                  Rows rows, SharedAddress list, unsigned count) {
    with_unit(output.unit, facts.units, [&](auto unit) {
        copy_listed_rows(reinterpret_cast<decltype(unit) *>(to), row_size_of(output, facts),
                         output.reciprocal, rows, list, count);
    });
}

// Rows that follow one another need no list, which leaves registers for more loads at once.
__device__ inline void copy_words(uint8_t *to, const uint8_t *from, int64_t size) {
    constexpr int DEPTH = 32;
    const uint32_t *in = reinterpret_cast<const uint32_t *>(from) + lane_index();
    uint32_t *out = reinterpret_cast<uint32_t *>(to) + lane_index();
#pragma unroll 1
    for (int64_t left = size / 4; left > 0; left -= 32 * DEPTH, in += 32 * DEPTH, out += 32 * DEPTH) {
        const int mine = int(min(left, int64_t{32 * DEPTH})) - int(lane_index());
        uint32_t words[DEPTH];
#pragma unroll
        for (int k = 0; k < DEPTH; k++)
            words[k] = 32 * k < mine ? __ldg(in + 32 * k) : 0;
#pragma unroll
        for (int k = 0; k < DEPTH; k++)
            if (32 * k < mine) out[32 * k] = words[k];
    }
}

// Where the set flags start, if all `picked` of them are adjacent; else -1.
__device__ inline int start_of_adjacent(uint32_t flags, unsigned picked, unsigned run_length) {
    const unsigned lanes = __ballot_sync(ALL_LANES, flags), run_start = lane_index() * run_length;
    const unsigned first = __shfl_sync(ALL_LANES, run_start + __ffs(flags) - 1, __ffs(lanes) - 1);
    const unsigned last = __shfl_sync(ALL_LANES, run_start + highest_bit(flags), highest_bit(lanes));
    return last - first + 1 == picked ? int(first) : -1;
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

__device__ inline void write_indices(uint8_t *data, uint64_t offset, uint64_t first_index, SharedAddress list,
                                     unsigned count) {
#pragma unroll 1
    for (unsigned start = 0; start < count; start += 32)
        if (const unsigned rank = start + lane_index(); rank < count)
            store_item<uint64_t>(data, offset + rank, first_index + listed(list, rank));
}

__device__ inline void write_coordinates(const gc_launch_output &output, const SelectedSlice &slice,
                                         SharedAddress list, unsigned count) {
    const unsigned axes = output.row_size / sizeof(uint64_t);
#pragma unroll 1
    for (unsigned start = 0; start < count; start += 32) {
        const unsigned rank = min(start + lane_index(), count - 1);
        uint64_t position = slice.index + listed(list, rank);
#pragma unroll 1
        for (unsigned axis = axes; axis--;) {
            const uint64_t outer = axis ? position / slice.shape[axis] : 0;
            if (start + lane_index() < count)
                store_item<uint64_t>(output.buffer.data, (slice.kept_before + rank) * axes + axis,
                                     position - outer * slice.shape[axis]);
            position = outer;
        }
    }
}

__device__ inline void write_mark(const gc_launch_output &output, const SelectedSlice &slice) {
    gc_slice_mark &mark = reinterpret_cast<gc_slice_mark *>(output.buffer.data)[slice.number];
    mark.flags[lane_index()] = slice.selection.flags;
    if (lane_index() == 0) mark.kept_before = slice.kept_before;
}

// The mask, the scan and the flags, which have an entry for every element.
__device__ inline void write_for_each_element(const gc_launch_output &output, const SelectedSlice &slice) {
    const gc_output_buffer &buffer = output.buffer;
    // The last word of flags is written whole.
    const unsigned padding = slice.is_last ? -unsigned(slice.first + slice.length) % 64 : 0;
    const unsigned reciprocal = (1 << 16) / slice.run_length + 1;
#pragma unroll 1
    for (unsigned start = 0; start < slice.length + padding; start += 32) {
        const unsigned position = start + lane_index(), owner = position * reciprocal >> 16;
        const unsigned bit = position - owner * slice.run_length;
        const uint32_t flags = __shfl_sync(ALL_LANES, slice.selection.flags, owner);
        const unsigned before = __shfl_sync(ALL_LANES, slice.selection.before, owner);
        const bool is_present = position < slice.length, flag = is_present && flags >> bit & 1;
        const uint64_t element = slice.first + position;
        if (output.kind == GC_OUT_FLAGS && slice.shares_words) {
            const uintptr_t byte = reinterpret_cast<uintptr_t>(buffer.data) + element / 8;
            if (flag && element / 64 < buffer.capacity)
                atomicOr(reinterpret_cast<unsigned *>(byte / 4 * 4), 1U << (byte % 4 * 8 + element % 8));
        } else if (output.kind == GC_OUT_FLAGS) {
            const uint32_t word = __ballot_sync(ALL_LANES, flag);
            if (lane_index() == 0 && element / 64 < buffer.capacity)
                store_item<uint32_t>(buffer.data, element / 32, word);
        } else if (is_present && element < buffer.capacity) {
            if (output.kind == GC_OUT_MASK)
                buffer.data[element] = flag;
            else
                store_item<uint64_t>(buffer.data, element,
                                     slice.kept_before + before + __popc(flags & low_bits_32(bit)));
        }
    }
}

// Which positions the list holds. Outputs that follow one another share it.
enum class Listed { NOTHING, KEPT, REJECTS };

__device__ inline void emit_slice(const gc_launch_output &output, const gc_output_facts &facts,
                                  const SelectedSlice &slice, SharedAddress stage, SharedAddress list,
                                  Listed &in_list) {
    if (is_of(output, facts, 1 << GC_OUT_OFFSETS)) return write_mark(output, slice);
    if (!is_of(output, facts, LISTED_KINDS)) return write_for_each_element(output, slice);
    const bool rejects = facts.has_rejects && output.rejects;
    uint64_t offset = slice.kept_before;
    uint32_t flags = slice.selection.flags;
    unsigned before = slice.selection.before, picked = slice.selection.warp_total;
    if (rejects) {
        const unsigned run_start = lane_index() * slice.run_length;
        offset = slice.first - offset;
        flags = ~flags & low_bits_32(min(int(slice.length - run_start), int(slice.run_length)));
        before = run_start - before;
        picked = slice.length - picked;
    }
    const int64_t room = int64_t(output.buffer.capacity - offset);
    if (room <= 0 || picked == 0) return;
    const unsigned count = room < picked ? unsigned(room) : picked;
    const unsigned row_size = row_size_of(output, facts);
    uint8_t *const to = output.buffer.data + offset * row_size;
    if (const int start = facts.has_global_rows && output.has_dense_words
                              ? start_of_adjacent(flags, picked, slice.run_length)
                              : -1;
        start >= 0)
        return copy_words(to, output.rows + (slice.first + start) * row_size, int64_t{count} * row_size);

    const Listed wanted = rejects ? Listed::REJECTS : Listed::KEPT;
    if (in_list != wanted) list_picked(list, flags, before, picked, slice.run_length);
    in_list = wanted;
    if (is_of(output, facts, 1 << GC_OUT_INDEX))
        write_indices(output.buffer.data, offset, slice.index, list, count);
    else if (is_of(output, facts, 1 << GC_OUT_COORDINATES))
        write_coordinates(output, slice, list, count);
    else if (facts.has_staged_rows && (!facts.has_global_rows || output.staged_at >= 0))
        write_rows(output, facts, to, StagedRows{stage + output.staged_at, row_size}, list, count);
    else if (facts.has_global_rows)
        write_rows(output, facts, to,
                   GlobalRows{output.rows + int64_t(slice.first) * output.stride, output.stride}, list,
                   count);
}
