// Select, prescan and scatter in one pass over the input.
//
// Blocks are persistent and launched cooperatively, so they can wait for each other. In each round every
// worker warp counts one slice and packs an earlier one, while later ones load. One more warp publishes
// the block's count, and adds up the other blocks' counts into the workers' offsets.
#pragma once
#include "pack.cuh"

// A published word is a round's number above a block's count: one relaxed store carries both.
constexpr int COUNT_BITS = 17;
static_assert(GC_FUSED_MAX_WARPS * GC_SLICE_BYTES < 1 << COUNT_BITS);
static_assert(GC_FUSED_MAX_WARPS < 32 && 2 * GC_FUSED_DELAY < GC_FUSED_HISTORY);

// Two rounds' worth, so that one barrier a round is enough.
struct FusedMemory {
    uint64_t offsets[2][32];
    unsigned counts[2][32];
};

static_assert(sizeof(FusedMemory) <= GC_FUSED_BLOCK_BYTES);

// Workers and the adding warp reach the barrier at different places in the code.
__device__ inline void block_barrier() {
    asm volatile("barrier.sync 0;" ::: "memory");
}

__device__ inline volatile uint64_t *published_row(const gc_launch_params &job, uint64_t stamp) {
    return job.published + stamp % GC_FUSED_HISTORY * GC_FUSED_MAX_BLOCKS;
}

struct RoundSums {
    unsigned earlier_blocks, all_blocks;
};

__device__ inline RoundSums wait_for_round(const gc_launch_params &job, uint64_t stamp) {
    const volatile uint64_t *row = published_row(job, stamp);
    for (;;) {
        // All the loads go out before any is looked at: one trip to memory, not several.
        uint64_t words[GC_FUSED_MAX_BLOCKS / 32];
#pragma unroll
        for (unsigned k = 0; k < GC_FUSED_MAX_BLOCKS / 32; k++)
            words[k] = 32 * k + lane_index() < gridDim.x ? row[32 * k + lane_index()] : stamp << COUNT_BITS;

        bool ready = true;
        unsigned earlier = 0, all = 0;
#pragma unroll
        for (unsigned k = 0; k < GC_FUSED_MAX_BLOCKS / 32; k++) {
            const unsigned count = unsigned(words[k] & low_bits(COUNT_BITS));
            ready &= words[k] >> COUNT_BITS == stamp;
            earlier += 32 * k + lane_index() < blockIdx.x ? count : 0;
            all += count;
        }
        if (__all_sync(ALL_LANES, ready)) return {warp_sum(earlier), warp_sum(all)};
    }
}

// A queue in registers: what goes in comes out LENGTH - 1 calls later.
template <typename T, int LENGTH> struct Delayed {
    T items[LENGTH] = {};

    __device__ T exchange(T newest) {
#pragma unroll
        for (int k = 0; k + 1 < LENGTH; k++)
            items[k] = items[k + 1];
        items[LENGTH - 1] = newest;
        return items[0];
    }
};

__device__ inline void add_up_counts(const gc_launch_params &job, FusedMemory &memory, unsigned workers) {
    Delayed<unsigned, GC_FUSED_DELAY> earlier_warps;
    uint64_t kept = 0;
    for (unsigned round = 0; round < job.rounds + GC_FUSED_DELAY; round++) {
        block_barrier();
        const bool has_count = round < job.rounds && lane_index() < workers;
        const unsigned count = has_count ? memory.counts[round % 2][lane_index()] : 0;
        const unsigned through = warp_inclusive_sum(count);
        const uint64_t stamp = job.first_round + round;
        if (round < job.rounds && lane_index() == 31)
            published_row(job, stamp)[blockIdx.x] = stamp << COUNT_BITS | through;

        // Prepare the offsets that the workers will use after the next barrier.
        const unsigned within_block = earlier_warps.exchange(through - count),
                       due = round + 1 - GC_FUSED_DELAY;
        if (due >= job.rounds) continue;
        const RoundSums sums = wait_for_round(job, job.first_round + due);
        memory.offsets[(round + 1) % 2][lane_index()] = kept + sums.earlier_blocks + within_block;
        kept += sums.all_blocks;
        if (due == job.rounds - 1 && blockIdx.x == 0 && lane_index() == 0) *job.kept = kept;
    }
}

template <int WIDTH>
__device__ inline void count_and_pack(const gc_launch_params &job, FusedMemory &memory, SharedAddress rings,
                                      unsigned warp, unsigned workers) {
    constexpr int AHEAD = GC_FUSED_STAGES - GC_FUSED_DELAY;
    const SharedAddress ring = rings + warp * GC_FUSED_WARP_BYTES;
    const SharedAddress staging = ring + GC_FUSED_STAGES * GC_SLICE_BYTES;
    const auto next_stage = [&](SharedAddress stage) {
        return stage + GC_SLICE_BYTES == staging ? ring : stage + GC_SLICE_BYTES;
    };
    const uint64_t end = job.count * WIDTH, stride = gridDim.x * workers * GC_SLICE_BYTES;
    uint64_t start = (blockIdx.x * workers + warp) * GC_SLICE_BYTES;

    // The stage that is packed in a round is the one that loads next.
    SharedAddress counting = ring, packing = ring;
#pragma unroll 1
    for (unsigned round = 0; round < AHEAD; round++, packing = next_stage(packing))
        start_loading_slice(packing, job.input, start + round * stride, end);

    Delayed<Selection, GC_FUSED_DELAY + 1> selections;
    for (unsigned round = 0; round < job.rounds + GC_FUSED_DELAY; round++, start += stride) {
        finish_loading_slice<AHEAD - 1>();
        const Selection counted =
            rank_flags(test_run<WIDTH>(counting, job.range) & present_flags<WIDTH>(start, end));
        if (lane_index() == 0) memory.counts[round % 2][warp] = counted.warp_total;
        block_barrier();

        const Selection due = selections.exchange(counted);
        if (due.warp_total)
            pack_slice<WIDTH>(job.output + memory.offsets[round % 2][warp] * WIDTH, staging, packing, due);
        start_loading_slice(packing, job.input, start + AHEAD * stride, end);
        counting = next_stage(counting);
        packing = next_stage(packing);
    }
}

template <int WIDTH> __device__ inline void fused(const gc_launch_params &job) {
    extern __shared__ __align__(128) uint8_t rings[];
    __shared__ FusedMemory memory;
    const unsigned warp = warp_in_block(), workers = blockDim.x / 32 - 1;
    if (warp == workers)
        add_up_counts(job, memory, workers);
    else
        count_and_pack<WIDTH>(job, memory, address_of(rings), warp, workers);
}
