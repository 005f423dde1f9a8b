// The fused kernel's parameters for the commonest job: one range test on dense scalars, which are kept.
#pragma once
#include "fused.cuh"
#include "pack.cuh"

// Slices are measured in bytes.
template <int WIDTH> struct RangeTest {
    const gc_scalar_params &params;
    Selection waiting[GC_FUSED_LEAST_DELAY + 1]; // in registers, the oldest first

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
    __device__ unsigned slice_length() const {
        return GC_SLICE_BYTES;
    }

    __device__ void start_loading(SharedAddress stage, uint64_t first) const {
        start_loading_slice(stage, params.input, first, params.count * WIDTH);
    }

    __device__ unsigned select(SharedAddress stage, uint64_t first, SharedAddress, unsigned) {
#pragma unroll
        for (int k = 0; k < GC_FUSED_LEAST_DELAY; k++)
            waiting[k] = waiting[k + 1];
        Selection &newest = waiting[GC_FUSED_LEAST_DELAY];
        const uint64_t flags =
            test_run<WIDTH>(stage, params.range) & present_flags<WIDTH>(first, params.count * WIDTH);
        newest = rank_flags(WIDTH == 1 ? flags : uint32_t(flags));
        return newest.warp_total;
    }

    __device__ Selection selection_due(SharedAddress, unsigned) const {
        return waiting[0];
    }
};

template <int WIDTH> struct ScalarEmitter {
    const gc_output_buffer &output;

    __device__ unsigned scratch_bytes() const {
        return GC_STAGING_BYTES;
    }

    __device__ void emit(SharedAddress stage, SharedAddress scratch, uint64_t, Selection selection,
                         uint64_t kept_before) const {
        pack_slice<WIDTH>(output, kept_before, scratch, stage, selection);
    }
};

template <int WIDTH> __device__ inline void fused_scalars(const gc_scalar_params &params) {
    fused(RangeTest<WIDTH>{params, {}}, ScalarEmitter<WIDTH>{params.output}, params.rounds);
}
