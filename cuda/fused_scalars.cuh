// The fused kernel's parameters for the commonest job: one range test on dense scalars, which are kept.
#pragma once
#include "fused.cuh"
#include "pack.cuh"

template <int WIDTH> struct RangeTest {
    const gc_scalar_params &params;

    __device__ unsigned stage_bytes() const {
        return GC_SLICE_BYTES;
    }
    __device__ unsigned slice_length() const {
        return GC_SLICE_BYTES / WIDTH;
    }

    __device__ void start_loading(SharedAddress stage, uint64_t first) const {
        start_loading_slice(stage, params.input, first * WIDTH, params.count * WIDTH);
    }

    __device__ uint64_t flags(SharedAddress stage, uint64_t first) const {
        return test_run<WIDTH>(stage, params.range) &
               present_flags<WIDTH>(first * WIDTH, params.count * WIDTH);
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
    fused(RangeTest<WIDTH>{params}, ScalarEmitter<WIDTH>{params.output}, params.rounds);
}
