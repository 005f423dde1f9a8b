// Select, prescan and scatter in one pass over the input.
//
// Blocks are persistent and launched cooperatively, so they can wait for each other. In each round every
// worker warp counts one slice and packs an earlier one, while later ones load. One more warp publishes
// the block's count, and adds up the other blocks' counts into the workers' offsets.
//
// What is loaded, how it is tested and what is written are the parameters: a Test and an Emitter.
#pragma once
#include "slice.cuh"

// A published word is a round's stamp above a block's count, so one relaxed store carries both. A stamp is
// the round's number from 1, which the zeros at the start never match.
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

__device__ inline volatile uint64_t *published_row(const gc_rounds &rounds, uint64_t stamp) {
    return rounds.published + stamp % GC_FUSED_HISTORY * GC_FUSED_MAX_BLOCKS;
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

__device__ inline void add_up_counts(const gc_rounds &rounds, FusedMemory &memory, unsigned workers) {
    Delayed<unsigned, GC_FUSED_DELAY> earlier_warps;
    uint64_t kept = 0;
    for (unsigned round = 0; round < rounds.count + GC_FUSED_DELAY; round++) {
        block_barrier();
        const bool has_count = round < rounds.count && lane_index() < workers;
        const unsigned count = has_count ? memory.counts[round % 2][lane_index()] : 0;
        const unsigned through = warp_inclusive_sum(count);
        const uint64_t stamp = round + 1;
        if (round < rounds.count && lane_index() == 31)
            published_row(rounds, stamp)[blockIdx.x] = stamp << COUNT_BITS | through;

        __syncwarp(); // a lone block reads only its own count, and so needs no zeros

        // Prepare the offsets that the workers will use after the next barrier.
        const unsigned within_block = earlier_warps.exchange(through - count);
        const unsigned due = round + 1 - GC_FUSED_DELAY; // wraps round before the first is due
        if (due >= rounds.count) continue;
        const RoundSums sums = wait_for_round(rounds, due + 1);
        memory.offsets[(round + 1) % 2][lane_index()] = kept + sums.earlier_blocks + within_block;
        kept += sums.all_blocks;
        if (due == rounds.count - 1 && blockIdx.x == 0 && lane_index() == 0) *rounds.kept = kept;
    }
}

// A worker's shared memory is a ring of stages, each holding one slice, and then the emitter's scratch space.
// A slice is known by the index of its first element.
template <typename Test, typename Emitter>
__device__ inline void count_and_emit(const Test &test, const Emitter &emitter, unsigned rounds,
                                      FusedMemory &memory, SharedAddress ring, unsigned warp,
                                      unsigned workers) {
    constexpr int AHEAD = GC_FUSED_STAGES - GC_FUSED_DELAY;
    const SharedAddress scratch = ring + GC_FUSED_STAGES * test.stage_bytes();
    const auto next_stage = [&](SharedAddress stage) {
        return stage + test.stage_bytes() == scratch ? ring : stage + test.stage_bytes();
    };
    const uint64_t step = gridDim.x * workers * test.slice_length();
    uint64_t first = (blockIdx.x * workers + warp) * test.slice_length();

    // The stage that is emitted in a round is the one that loads next.
    SharedAddress counting = ring, emitting = ring;
#pragma unroll 1
    for (unsigned round = 0; round < AHEAD; round++, emitting = next_stage(emitting))
        test.start_loading(emitting, first + round * step);

    Delayed<Selection, GC_FUSED_DELAY + 1> selections;
    for (unsigned round = 0; round < rounds + GC_FUSED_DELAY; round++, first += step) {
        finish_loading_slice<AHEAD - 1>();
        const Selection counted = rank_flags(test.flags(counting, first));
        if (lane_index() == 0) memory.counts[round % 2][warp] = counted.warp_total;
        block_barrier();

        const Selection due = selections.exchange(counted);
        if (round >= GC_FUSED_DELAY)
            emitter.emit(emitting, scratch, first - GC_FUSED_DELAY * step, due,
                         memory.offsets[round % 2][warp]);
        test.start_loading(emitting, first + AHEAD * step);
        counting = next_stage(counting);
        emitting = next_stage(emitting);
    }
}

template <typename Test, typename Emitter>
__device__ inline void fused(const Test &test, const Emitter &emitter, const gc_rounds &rounds) {
    extern __shared__ __align__(128) uint8_t rings[];
    __shared__ FusedMemory memory;
    const unsigned warp = warp_in_block(), workers = blockDim.x / 32 - 1;
    const unsigned warp_bytes = GC_FUSED_STAGES * test.stage_bytes() + emitter.scratch_bytes();
    if (warp == workers)
        add_up_counts(rounds, memory, workers);
    else
        count_and_emit(test, emitter, rounds.count, memory, address_of(rings) + warp * warp_bytes, warp,
                       workers);
}
