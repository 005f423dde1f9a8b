// The entry points, under the names by which the host finds them.
#include "fused_scalars.cuh"
#include "gather.cuh"
#include "interpreter.cuh"
#include "offsets.cuh"
#include "predicate.cuh"
#include "prescan.cuh"
#include "scatter.cuh"

#define KERNEL(name, bounds, Params, body)                                                                   \
    extern "C" __global__ void bounds name(const __grid_constant__ Params params) {                          \
        body(params);                                                                                        \
    }

#define KERNEL_FOR_EACH_WIDTH(name, bounds, body)                                                            \
    KERNEL(name##_1, bounds, gc_scalar_params, body<1>)                                                      \
    KERNEL(name##_2, bounds, gc_scalar_params, body<2>)                                                      \
    KERNEL(name##_4, bounds, gc_scalar_params, body<4>)                                                      \
    KERNEL(name##_8, bounds, gc_scalar_params, body<8>)

#define SMALL_BLOCKS __launch_bounds__(GC_BLOCK_THREADS)
// A block that has a multiprocessor to itself may use all of its registers.
#define LONE_BLOCKS __launch_bounds__(32 * (GC_FUSED_MAX_WARPS + 1), 1)

// Loading the module clears them.
extern "C" {
__device__ uint4 gc_loans[GC_LOANS][GC_LOAN_BYTES / sizeof(uint4)];
}

__device__ inline void store_words(const gc_store_params &params) {
    for (unsigned word = threadIdx.x; word < params.count; word += blockDim.x)
        params.to[word] = params.words[word];
}

__device__ inline void pack_bools(const gc_packing_params &params) {
    const uint64_t word = warp_in_grid(), item = 32 * word + lane_index();
    const gc_indexed &bools = params.bools;
    const uint32_t bits =
        __ballot_sync(ALL_LANES, item < bools.length && bools.data[int64_t(item) * bools.stride]);
    if (lane_index() == 0 && item < bools.length) params.bits[word] = bits;
}

KERNEL_FOR_EACH_WIDTH(gc_select, SMALL_BLOCKS, select_range)
KERNEL_FOR_EACH_WIDTH(gc_scatter, SMALL_BLOCKS, scatter_scalars)
KERNEL_FOR_EACH_WIDTH(gc_fused, LONE_BLOCKS, fused_scalars)
KERNEL(gc_select_program, SMALL_BLOCKS, gc_interpreter_params, select_program)
KERNEL(gc_reduce_rows, SMALL_BLOCKS, gc_interpreter_params, reduce_rows)
KERNEL(gc_scatter_any, SMALL_BLOCKS, gc_scatter_params, scatter_any)
KERNEL(gc_pack_bools, SMALL_BLOCKS, gc_packing_params, pack_bools)
KERNEL(gc_gather_rows, SMALL_BLOCKS, gc_gather_params, gather_rows)
KERNEL(gc_store_words, SMALL_BLOCKS, gc_store_params, store_words)
KERNEL(gc_write_offsets, SMALL_BLOCKS, gc_offsets_params, write_offsets)

extern "C" __global__ void gc_report_bad_index(const uint32_t *out_of_range, uint64_t *kept) {
    if (*out_of_range) *kept = UINT64_MAX;
}

extern "C" __global__ void __launch_bounds__(GC_PRESCAN_THREADS)
    gc_prescan_blocks(uint64_t *values, uint64_t count, uint64_t *block_sums) {
    prescan_block(values, count, block_sums);
}

extern "C" __global__ void __launch_bounds__(GC_PRESCAN_THREADS)
    gc_add_block_offsets(uint64_t *values, uint64_t count, const uint64_t *block_offsets) {
    add_block_offset(values, count, block_offsets);
}
