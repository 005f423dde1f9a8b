// One reduction, over rows that are too long for the fused kernel. Like fused_program.cu, this is compiled
// only as far as PTX, and awaits its facts and its body.
#include "facts.cuh"
#include "reduce.cuh"

struct GeneratedBody {
    static constexpr unsigned TURNS_AT_ONCE = 4; // so that many loads are in flight

    // The body's value for item number `item + ahead`. The driver sees `ahead` as a constant, so it costs
    // nothing.
    __device__ uint64_t value(uint64_t row, unsigned item, unsigned ahead) const {
        uint64_t value;
        asm volatile("{\n"
                     ".reg .b32 item, ahead;\n"
                     ".reg .b64 row, value;\n"
                     "mov.b64 row, %1; mov.b32 item, %2; mov.b32 ahead, %3;\n"
                     "// GC_GENERATED_CODE\n"
                     "mov.b64 %0, value;\n"
                     "}"
                     : "=l"(value)
                     : "l"(row), "r"(item), "r"(ahead));
        return value;
    }

    __device__ void evaluate(uint64_t *values, uint64_t row, unsigned item, unsigned end) const {
#pragma unroll
        for (unsigned k = 0; k < GC_PARTIALS_PER_LANE; k++)
            values[k] = value(row, min(item + k, end - 1), 0);
    }
};

extern "C" __global__ void __launch_bounds__(GC_BLOCK_THREADS)
    gc_reduce_program(const __grid_constant__ gc_reduction_params params) {
    reduce_pieces(read_facts<gc_reduction_facts>(), params.pieces, GeneratedBody{});
}
