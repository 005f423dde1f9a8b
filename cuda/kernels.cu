// The entry points, under the names by which the host finds them.
#include "fused.cuh"
#include "interpreter.cuh"
#include "predicate.cuh"
#include "prescan.cuh"
#include "scatter.cuh"

#define KERNEL(name, threads, body)                                                                          \
    extern "C" __global__ void __launch_bounds__(threads)                                                    \
        name(const __grid_constant__ gc_launch_params job) {                                                 \
        body(job);                                                                                           \
    }

#define KERNEL_FOR_EACH_WIDTH(name, threads, body)                                                           \
    KERNEL(name##_1, threads, body<1>)                                                                       \
    KERNEL(name##_2, threads, body<2>)                                                                       \
    KERNEL(name##_4, threads, body<4>)                                                                       \
    KERNEL(name##_8, threads, body<8>)

constexpr int THREADS = 32 * GC_WARPS_PER_BLOCK;

KERNEL_FOR_EACH_WIDTH(gc_select, THREADS, select_range)
KERNEL_FOR_EACH_WIDTH(gc_scatter, THREADS, scatter_scalars)
KERNEL_FOR_EACH_WIDTH(gc_fused, 32 * (GC_FUSED_MAX_WARPS + 1), fused)
KERNEL(gc_select_program, THREADS, select_program)
KERNEL(gc_scatter_records, THREADS, scatter_records)
KERNEL(gc_emit_index, THREADS, emit_index)
KERNEL(gc_emit_mask, THREADS, emit_mask)
KERNEL(gc_emit_scan, THREADS, emit_scan)

extern "C" __global__ void __launch_bounds__(GC_PRESCAN_THREADS)
    gc_prescan_blocks(uint64_t *values, uint64_t count, uint64_t *block_sums) {
    prescan_block(values, count, block_sums);
}

extern "C" __global__ void __launch_bounds__(GC_PRESCAN_THREADS)
    gc_add_block_offsets(uint64_t *values, uint64_t count, const uint64_t *block_offsets) {
    add_block_offset(values, count, block_offsets);
}
