// The entry points, under the names by which the host finds them.
#include "fused_scalars.cuh"
#include "gather.cuh"
#include "interpreter.cuh"
#include "predicate.cuh"
#include "prescan.cuh"
#include "reduce.cuh"
#include "scatter.cuh"

#define KERNEL(name, threads, Params, body)                                                                  \
    extern "C" __global__ void __launch_bounds__(threads) name(const __grid_constant__ Params params) {      \
        body(params);                                                                                        \
    }

#define KERNEL_FOR_EACH_WIDTH(name, threads, body)                                                           \
    KERNEL(name##_1, threads, gc_scalar_params, body<1>)                                                     \
    KERNEL(name##_2, threads, gc_scalar_params, body<2>)                                                     \
    KERNEL(name##_4, threads, gc_scalar_params, body<4>)                                                     \
    KERNEL(name##_8, threads, gc_scalar_params, body<8>)

constexpr int THREADS = 32 * GC_WARPS_PER_BLOCK;

__device__ inline void store_words(const gc_store_params &params) {
    for (unsigned word = threadIdx.x; word < params.count; word += THREADS)
        params.to[word] = params.words[word];
}

KERNEL_FOR_EACH_WIDTH(gc_select, THREADS, select_range)
KERNEL_FOR_EACH_WIDTH(gc_scatter, THREADS, scatter_scalars)
KERNEL_FOR_EACH_WIDTH(gc_fused, 32 * (GC_FUSED_MAX_WARPS + 1), fused_scalars)
KERNEL(gc_select_program, THREADS, gc_interpreter_params, select_program)
KERNEL(gc_reduce_rows, THREADS, gc_interpreter_params, reduce_rows)
KERNEL(gc_scatter_any, THREADS, gc_scatter_params, scatter_any)
KERNEL(gc_gather_rows, THREADS, gc_gather_params, gather_rows)
KERNEL(gc_store_words, THREADS, gc_store_params, store_words)

extern "C" __global__ void __launch_bounds__(GC_PRESCAN_THREADS)
    gc_prescan_blocks(uint64_t *values, uint64_t count, uint64_t *block_sums) {
    prescan_block(values, count, block_sums);
}

extern "C" __global__ void __launch_bounds__(GC_PRESCAN_THREADS)
    gc_add_block_offsets(uint64_t *values, uint64_t count, const uint64_t *block_offsets) {
    add_block_offset(values, count, block_offsets);
}
