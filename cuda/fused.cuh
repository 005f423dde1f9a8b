// Select, prescan and scatter in one pass over the input.
//
// Blocks are persistent and launched cooperatively, so they can wait for each other. In each round every
// worker warp counts one slice and packs an earlier one, while later ones load. One more warp publishes
// the block's count, and adds up the other blocks' counts into the workers' offsets.
//
// What is loaded, how it is tested and what is written are the parameters. A Test loads a slice into a stage,
// selects from it, and gives the selection back when that is due. An Emitter writes it.
#pragma once
#include "slice.cuh"

#include <cooperative_groups.h>

// A published word is a round's stamp above a block's count, so one relaxed store carries both.
constexpr int COUNT_BITS = 16;
static_assert(GC_FUSED_MAX_WARPS * GC_SLICE_BYTES < 1 << 16);
static_assert(GC_FUSED_MAX_WARPS < 32 && 2 * GC_FUSED_MOST_DELAY < GC_FUSED_HISTORY);

// Offsets and counts hold two rounds' worth, so that one barrier a round is enough.
struct FusedMemory {
    uint64_t offsets[2][32];
    uint16_t counts[2][32];
    uint16_t within_block[GC_FUSED_MOST_DELAY + 1][32]; // what the earlier warps keep, until the round is due
};

static_assert(sizeof(FusedMemory) <= GC_FUSED_BLOCK_BYTES);

// Workers and the adding warp reach the barrier at different places in the code.
__device__ inline void block_barrier() {
    asm volatile("barrier.sync 0;" ::: "memory");
}

__device__ inline volatile uint64_t *published_row(const gc_rounds &rounds, uint64_t stamp) {
    return rounds.published + stamp % GC_FUSED_HISTORY * GC_FUSED_MAX_BLOCKS;
}

// Quicker than a memset before the launch.
__device__ inline void clear_published(uint64_t *published) {
#pragma unroll 1
    for (unsigned k = blockIdx.x * blockDim.x + threadIdx.x; k < GC_FUSED_HISTORY * GC_FUSED_MAX_BLOCKS;
         k += gridDim.x * blockDim.x)
        published[k] = 0;
    cooperative_groups::this_grid().sync();
    __syncthreads(); // or the compiler doubts that warps are converged, and all that follows is slower
}

struct RoundSums {
    unsigned earlier_blocks, all_blocks;
};

__device__ inline RoundSums wait_for_round(const gc_rounds &rounds, uint64_t stamp) {
    const volatile uint64_t *row = published_row(rounds, stamp);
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

__device__ inline void add_up_counts(const gc_rounds &rounds, unsigned delay, FusedMemory &memory,
                                     unsigned workers) {
    constexpr unsigned HELD = GC_FUSED_MOST_DELAY + 1;
    uint64_t kept = 0;
    for (unsigned round = 0; round < rounds.count + delay; round++) {
        block_barrier();
        const bool has_count = round < rounds.count && lane_index() < workers;
        const unsigned count = has_count ? memory.counts[round % 2][lane_index()] : 0;
        const unsigned through = warp_inclusive_sum(count);
        const uint64_t stamp = rounds.first_stamp + round;
        if (round < rounds.count && lane_index() == 31)
            published_row(rounds, stamp)[blockIdx.x] = stamp << COUNT_BITS | through;
        memory.within_block[round % HELD][lane_index()] = uint16_t(through - count);
        __syncwarp(); // a lone block reads only its own count, so its row needs no clearing

        // Prepare the offsets that the workers will use after the next barrier.
        const unsigned due = round + 1 - delay; // wraps round until the first is due
        if (due >= rounds.count) continue;
        const RoundSums sums = wait_for_round(rounds, rounds.first_stamp + due);
        memory.offsets[(round + 1) % 2][lane_index()] =
            kept + sums.earlier_blocks + memory.within_block[due % HELD][lane_index()];
        kept += sums.all_blocks;
    }
    if (blockIdx.x != 0 || lane_index() != 0) return;
    *rounds.kept = *rounds.kept_copy = kept;
}

// A worker's shared memory is a ring of stages, each holding one slice, and then scratch space for the test
// and for the emitter. A stage is held until it is due, or not at all if the emitter doesn't read it. A slice
// is known by where it starts, in units of the test's choosing.
template <typename Test, typename Emitter>
__device__ inline void fused(Test test, const Emitter &emitter, const gc_rounds &rounds) {
    extern __shared__ __align__(128) uint8_t rings[];
    __shared__ FusedMemory memory;
    if (rounds.must_clear) clear_published(rounds.published);
    const unsigned warp = warp_in_block(), workers = blockDim.x / 32 - 1;
    if (warp == workers) return add_up_counts(rounds, test.delay(), memory, workers);

    const unsigned ring_bytes = (GC_FUSED_AHEAD + test.stages_held()) * test.stage_bytes();
    const SharedAddress ring = address_of(rings) +
                               warp * (ring_bytes + test.scratch_bytes() + emitter.scratch_bytes()),
                        scratch = ring + ring_bytes;
    const auto next_stage = [&](SharedAddress stage) {
        return stage + test.stage_bytes() == scratch ? ring : stage + test.stage_bytes();
    };
    const uint64_t step = gridDim.x * workers * test.slice_length();
    uint64_t first = (blockIdx.x * workers + warp) * test.slice_length();

    // The stage that is emitted in a round is the one that loads next.
    SharedAddress counting = ring, emitting = ring;
#pragma unroll 1
    for (unsigned round = 0; round < GC_FUSED_AHEAD; round++, emitting = next_stage(emitting))
        test.start_loading(emitting, first + round * step);

#pragma unroll 1
    for (unsigned round = 0; round < rounds.count + test.delay(); round++, first += step) {
        finish_loading_slice<GC_FUSED_AHEAD - 1>();
        const unsigned count = test.select(counting, first, scratch, round);
        if (lane_index() == 0) memory.counts[round % 2][warp] = uint16_t(count);
        block_barrier();

        // In the first rounds, and in the last, the slice that is due lies outside the input.
        emitter.emit(emitting, scratch + test.scratch_bytes(), first - test.delay() * step,
                     test.selection_due(scratch, round), memory.offsets[round % 2][warp]);
        test.start_loading(emitting, first + GC_FUSED_AHEAD * step);
        counting = next_stage(counting);
        emitting = next_stage(emitting);
    }
}
