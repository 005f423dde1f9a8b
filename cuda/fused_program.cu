// The fused kernel for any predicate and any outputs. This is compiled only as far as PTX. At run time
// backends/gpu/ptx.c writes the test where the marker stands, and the driver compiles the whole.
#include "emit.cuh"
#include "fused.cuh"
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

__device__ inline void load_window(const gc_launch_window &window, SharedAddress stage, uint64_t first,
                                   unsigned length) {
    const SharedAddress to = stage + window.staged_at;
    const uint64_t start = first * window.size;
    const uint8_t *from = window.data + start;
    const int size = length * window.size;
    if (window.stride == window.size && start >= window.lead &&
        (reinterpret_cast<uintptr_t>(from) | size) % 16 == 0) {
#pragma unroll 1
        for (int row = -int(window.lead); row < size; row += 1024) {
            const int byte = row + 16 * lane_index();
            if (byte < size) __pipeline_memcpy_async(&shared_at<uint4>(to + byte), from + byte, 16);
            if (byte + 512 < size)
                __pipeline_memcpy_async(&shared_at<uint4>(to + byte + 512), from + byte + 512, 16);
        }
    } else if (window.unit == 4) {
        load_units<uint32_t>(window, to, first, length);
    } else {
        load_units<uint8_t>(window, to, first, length);
    }
}

struct GeneratedTest {
    const gc_program_params &params;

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
        return params.stage_bytes;
    }
    __device__ unsigned slice_length() const {
        return params.slice_length;
    }

    __device__ void start_loading(SharedAddress stage, uint64_t first) const {
        const unsigned length = part_below(first, params.slice_length, params.count);
        __syncwarp(); // every lane has done with the stage
#pragma unroll 1
        for (unsigned k = 0; length && k < params.window_count; k++)
            load_window(params.windows[k], stage, first, length);
        __pipeline_commit();
    }

    __device__ static uint32_t &lane_flags(SharedAddress scratch, unsigned round) {
        return shared_at<uint32_t>(scratch + (128 * round + 4 * lane_index()) % GC_PROGRAM_FLAG_BYTES);
    }

    // The generated code reads the lane's run from the stage, and sets a bit of `flags` for each element.
    __device__ unsigned select(SharedAddress stage, uint64_t first, SharedAddress scratch,
                               unsigned round) const {
        const unsigned length = part_below(first, params.slice_length, params.count);
        if (length == 0) return 0;
        const unsigned run = lane_index() >> highest_bit(params.lanes_per_row),
                       run_start = run * params.run_length;
        const unsigned is_first = first + run_start == 0 && !params.has_previous;
        uint32_t flags;
        asm volatile("{\n"
                     ".reg .b32 flags, stage, run, is_first;\n"
                     ".reg .b64 index;\n"
                     "mov.b32 stage, %1; mov.b32 run, %2; mov.b32 is_first, %3; mov.b64 index, %4; mov.b32 "
                     "flags, 0;\n"
                     "// GC_GENERATED_TEST\n"
                     "mov.b32 %0, flags;\n"
                     "}"
                     : "=r"(flags)
                     : "r"(stage), "r"(run), "r"(is_first), "l"(params.first_index + first + run_start)
                     : "memory");
        if (params.lanes_per_row > 1)
            flags = __shfl_sync(ALL_LANES, flags, lane_index() * params.lanes_per_row);
        flags &= low_bits_32(int(length - lane_index() * params.run_length));
        lane_flags(scratch, round) = flags;

        return warp_sum(__popc(flags));
    }

    __device__ uint32_t selection_due(SharedAddress scratch, unsigned round) const {
        return lane_flags(scratch, round - params.delay);
    }
};

struct AnyEmitter {
    const gc_program_params &params;

    __device__ unsigned scratch_bytes() const {
        return gc_list_bytes(params.run_length);
    }

    __device__ void emit(SharedAddress stage, SharedAddress list, uint64_t first, uint32_t flags,
                         uint64_t kept_before) const {
        if (first >= params.count || (params.writes_only_kept && !__any_sync(ALL_LANES, flags))) return;
        const SelectedSlice slice = {first,
                                     params.first_index + first,
                                     part_below(first, params.slice_length, params.count),
                                     params.run_length,
                                     rank_flags(flags),
                                     kept_before,
                                     first + params.slice_length >= params.count,
                                     params.slice_length < 32};
        Listed in_list = Listed::NOTHING;
#pragma unroll 1
        for (unsigned k = 0; k < params.output_count; k++)
            emit_slice(params.outputs[k], slice, stage, list, in_list);
    }
};

extern "C" __global__ void __launch_bounds__(32 * (GC_PROGRAM_MAX_WARPS + 1), 1)
    gc_fused_program(const __grid_constant__ gc_program_params params) {
    fused(GeneratedTest{params}, AnyEmitter{params}, params.rounds);
}
