// The fused kernel's parameters for the commonest job: one range test on dense scalars, which are kept.
#pragma once
#include "fused.cuh"
#include "pack.cuh"
#include "pad.cuh"

template <int WIDTH> struct RangeTest {
    const gc_scalar_params &params;
    LaneFlags<WIDTH> waiting[GC_FUSED_LEAST_DELAY + 1]; // in registers, the oldest first

    __device__ unsigned delay() const {
        return GC_FUSED_LEAST_DELAY;
    }
    __device__ unsigned stages_held() const {
        return GC_FUSED_LEAST_DELAY;
    }
    __device__ unsigned scratch_bytes() const {
        return 0;
    }
    __device__ unsigned stage_bytes() const {
        return GC_SLICE_BYTES;
    }

    __device__ void start_loading(SharedAddress stage, uint32_t slice) const {
        start_loading_slice(stage, params, slice);
    }

    __device__ unsigned select(SharedAddress stage, uint32_t slice, SharedAddress, unsigned) {
#pragma unroll
        for (int k = 0; k < GC_FUSED_LEAST_DELAY; k++)
            waiting[k] = waiting[k + 1];
        LaneFlags<WIDTH> &newest = waiting[GC_FUSED_LEAST_DELAY];
        newest = slice <= params.whole_slices
                     ? present_flags<WIDTH>(test_run<WIDTH>(stage, params), params, slice)
                     : 0;
        return warp_sum(count_flags(newest));
    }

    __device__ LaneFlags<WIDTH> flags_due(SharedAddress, unsigned) const {
        return waiting[0];
    }
};

template <int WIDTH> struct ScalarEmitter {
    const gc_scalar_params &params;

    __device__ unsigned scratch_bytes() const {
        return GC_STAGING_BYTES;
    }

    __device__ uint64_t room() const {
        return params.output.capacity;
    }

    __device__ void emit(SharedAddress stage, SharedAddress scratch, uint32_t number, LaneFlags<WIDTH> flags,
                         Order order) const {
        if (params.pads) {
            const uint64_t first = uint64_t{number} * (GC_SLICE_BYTES / WIDTH), count = params.size / WIDTH;
            const unsigned dropped = part_below(first, GC_SLICE_BYTES / WIDTH, count) - order.count;
            pad_for_dropped(params.output, WIDTH, order.offset + (count - first) - dropped, dropped);
        }
        if (order.count)
            pack_slice<WIDTH>(params.output.data + order.offset * WIDTH, order.count, scratch, stage, flags);
    }
};

template <int WIDTH> __device__ inline void fused_scalars(const gc_scalar_params &params) {
    fused(RangeTest<WIDTH>{params, {}}, ScalarEmitter<WIDTH>{params}, params.tiles);
}
