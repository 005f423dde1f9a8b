// The fused kernel for any predicate and any outputs. This is compiled only as far as PTX. At run time
// backends/gpu/ptx.c writes the facts and the test where the markers stand, and the driver compiles the
// whole.
#include "emit.cuh"
#include "facts.cuh"
#include "fused.cuh"
#include "pad.cuh"
#include "pred/operations.h"

// Generated code calls these.
extern "C" __device__ __noinline__ __attribute__((used)) uint64_t gc_lookup(const uint64_t *table,
                                                                            uint64_t key) {
    return gc_table_contains(table, key);
}

extern "C" __device__ __noinline__ __attribute__((used)) double gc_modulo(double a, double b) {
    return gc_float_modulo(a, b);
}

// Any stride and alignment, a unit at a time.
template <typename Unit>
__device__ inline void load_units(const gc_launch_window &window, SharedAddress to, uint64_t first,
                                  unsigned length) {
    const int rows_before = window.lead && (first > 0 || window.previous);
    const unsigned units = window.size / sizeof(Unit);
    to -= rows_before * window.size;
    const unsigned total = (length + rows_before) * units;
#pragma unroll 2
    for (unsigned start = 0; start < total; start += 32) {
        const unsigned unit = start + lane_index();
        if (unit >= total) continue;
        const unsigned loaded_row = __umulhi(2 * unit, window.reciprocal);
        const int64_t row = int64_t(first) + loaded_row - rows_before;
        const Unit *from =
            reinterpret_cast<const Unit *>(row < 0 ? window.previous : window.data + row * window.stride) +
            (unit - loaded_row * units);
        Unit &place = shared_at<Unit>(to + unit * sizeof(Unit));
        if constexpr (sizeof(Unit) == 4)
            __pipeline_memcpy_async(&place, from, 4);
        else
            place = __ldg(from);
    }
}

// `size` is a multiple of 16.
__device__ inline void load_words(SharedAddress to, const uint8_t *from, int size) {
    constexpr int DEPTH = 7; // enough for most slices
    uint4 *own = &shared_at<uint4>(to) + lane_index();
    from += 16 * lane_index();
    int left = size - 16 * lane_index();
#pragma unroll 1
    for (; size > 0; size -= 512 * DEPTH, left -= 512 * DEPTH, own += 32 * DEPTH, from += 512 * DEPTH)
#pragma unroll
        for (int k = 0; k < DEPTH; k++)
            if (512 * k < left) __pipeline_memcpy_async(own + 32 * k, from + 512 * k, 16);
}

__device__ inline unsigned length_of(const gc_program_params &params, uint32_t slice) {
    return slice < params.whole_slices    ? params.slice_length
           : slice == params.whole_slices ? params.last_length
                                          : 0;
}

__device__ inline void load_window(const gc_program_params &params, const gc_launch_window &window,
                                   SharedAddress stage, uint32_t slice) {
    const SharedAddress to = stage + window.staged_at;
    const unsigned size = params.slice_length * window.size;
    if (slice - window.first_aligned < window.aligned_slices)
        return load_words(to - window.lead, window.data + uint64_t{slice} * size - window.lead,
                          window.lead + size);
    const uint64_t first = uint64_t{slice} * params.slice_length;
    const unsigned length = length_of(params, slice);
    if (length == 0) return;
    if (window.unit == 4)
        load_units<uint32_t>(window, to, first, length);
    else
        load_units<uint8_t>(window, to, first, length);
}

struct GeneratedTest {
    const gc_program_params &params;
    const gc_program_facts facts;

    __device__ unsigned delay() const {
        return params.delay;
    }
    __device__ unsigned stages_held() const {
        return params.stages_held;
    }
    __device__ unsigned scratch_bytes() const {
        return GC_PROGRAM_FLAG_BYTES;
    }
    __device__ unsigned stage_bytes() const {
        return facts.stage_bytes;
    }

    __device__ void start_loading(SharedAddress stage, uint32_t slice) const {
        __syncwarp(); // every lane has done with the stage
        gc_launch_window first = params.windows[0];
        first.size = uint16_t(facts.first_window_size);
        first.staged_at = first.lead = uint16_t(facts.first_window_lead);
        if (facts.window_count) load_window(params, first, stage, slice);
#pragma unroll 1
        for (unsigned k = 1; k < facts.window_count; k++)
            load_window(params, params.windows[k], stage, slice);
        __pipeline_commit();
    }

    __device__ static uint32_t &lane_flags(SharedAddress scratch, unsigned round) {
        return shared_at<uint32_t>(scratch + (128 * round + 4 * lane_index()) % GC_PROGRAM_FLAG_BYTES);
    }

    // The generated code reads the lane's run from the stage, and sets a bit of `flags` or `bad_indices` for
    // each element.
    __device__ unsigned select(SharedAddress stage, uint32_t slice, SharedAddress scratch,
                               unsigned round) const {
        const uint64_t first = uint64_t{slice} * params.slice_length;
        const unsigned length = length_of(params, slice);
        if (length == 0) return 0;
        const unsigned run = lane_index() >> highest_bit(facts.lanes_per_row),
                       run_start = run * facts.run_length;
        const unsigned is_first = first + run_start == 0 && !params.has_previous;
        uint32_t flags, bad_indices;
        asm volatile("{\n"
                     ".reg .b32 flags, bad_indices, stage, run, is_first;\n"
                     ".reg .b64 index;\n"
                     "mov.b32 stage, %2; mov.b32 run, %3; mov.b32 is_first, %4; mov.b64 index, %5;\n"
                     "mov.b32 flags, 0; mov.b32 bad_indices, 0;\n"
                     "// GC_GENERATED_CODE\n"
                     "mov.b32 %0, flags; mov.b32 %1, bad_indices;\n"
                     "}"
                     : "=r"(flags), "=r"(bad_indices)
                     : "r"(stage), "r"(run), "r"(is_first), "l"(params.first_index + first + run_start)
                     : "memory");
        if (bad_indices & low_bits_32(int(length - run_start))) *params.out_of_range = 1;
        if (facts.lanes_per_row > 1)
            flags = __shfl_sync(ALL_LANES, flags, lane_index() * facts.lanes_per_row);
        flags &= low_bits_32(int(length - lane_index() * facts.run_length));
        lane_flags(scratch, round) = flags;

        return warp_sum(__popc(flags));
    }

    __device__ uint32_t flags_due(SharedAddress scratch, unsigned round) const {
        return lane_flags(scratch, round - params.delay);
    }
};

struct AnyEmitter {
    const gc_program_params &params;
    const gc_program_facts facts;

    __device__ unsigned scratch_bytes() const {
        return gc_list_bytes(facts.run_length);
    }

    // Each output checks its own capacity.
    __device__ uint64_t room() const {
        return UINT64_MAX;
    }

    __device__ void pad(uint32_t number, Order order) const {
        const unsigned dropped = length_of(params, number) - order.count;
        const uint64_t most_kept =
            order.offset + (params.count - uint64_t{number} * params.slice_length) - dropped;
#pragma unroll 1
        for (unsigned k = 0; k < params.output_count; k++)
            if (const gc_launch_output &output = params.outputs[k]; output.kind == GC_OUT_KEPT)
                pad_for_dropped(output.buffer, output.row_size, most_kept, dropped);
    }

    __device__ void emit(SharedAddress stage, SharedAddress list, uint32_t number, uint32_t flags,
                         Order order) const {
        if (facts.outputs.kinds >> GC_OUT_KEPT & 1 && params.pads) pad(number, order);
        const bool writes_only_kept =
            !facts.outputs.has_rejects && (facts.outputs.kinds & ~LISTED_KINDS) == 0;
        if (order.count == 0 && (writes_only_kept || length_of(params, number) == 0)) return;
        const uint64_t first = uint64_t{number} * params.slice_length;
        const unsigned length = length_of(params, number), own = __popc(flags);
        const SelectedSlice slice = {number,
                                     first,
                                     params.first_index + first,
                                     length,
                                     facts.run_length,
                                     {flags, warp_inclusive_sum(own) - own, order.count},
                                     order.offset,
                                     params.shape,
                                     first + params.slice_length >= params.count,
                                     params.slice_length < 32};
        Listed in_list = Listed::NOTHING;
        if (facts.most_outputs == 1 && params.output_count)
            emit_slice(params.outputs[0], facts.outputs, slice, stage, list, in_list);
#pragma unroll 1
        for (unsigned k = 0; facts.most_outputs > 1 && k < params.output_count; k++)
            emit_slice(params.outputs[k], facts.outputs, slice, stage, list, in_list);
    }
};

static_assert(sizeof(gc_program_params) <= 4096);

extern "C" __global__ void __launch_bounds__(32 * (GC_PROGRAM_MAX_WARPS + 1), 1)
    gc_fused_program(const __grid_constant__ gc_program_params params) {
    const gc_program_facts facts = read_facts<gc_program_facts>();
    fused(GeneratedTest{params, facts}, AnyEmitter{params, facts}, params.tiles);
}
