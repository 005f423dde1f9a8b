// Select, prescan and scatter in one pass over the input. In each round a worker warp counts one slice and
// packs an earlier one, while later ones load; tiles.cuh says which.
//
// What is loaded, how it is tested and what is written are the parameters. A Test loads a slice into a stage,
// selects from it, and gives the flags back when they are due. An Emitter writes it.
#pragma once
#include "tiles.cuh"

// The Rounds come first in shared memory. A worker's part is a ring of stages, each holding one slice, and
// then scratch space for the test and for the emitter. A stage is held until it is due, or not at all if the
// emitter doesn't read it.
template <typename Test, typename Emitter>
__device__ inline void fused(Test test, const Emitter &emitter, const gc_tiles &tiles) {
    extern __shared__ __align__(128) uint8_t memory[];
    // The shuffle keeps the compiler from working this address out again in every round.
    const SharedAddress start = uniform(address_of(memory));
    Rounds &rounds = shared_at<Rounds>(start);
    const unsigned warp = warp_in_block(), workers = blockDim.x / 32 - 1;
    if (warp == workers) return lead(tiles, emitter.room(), rounds, test.delay(), workers);

    const unsigned ring_bytes = (GC_FUSED_AHEAD + test.stages_held()) * test.stage_bytes();
    const SharedAddress ring = start + GC_FUSED_BLOCK_BYTES +
                               warp * (ring_bytes + test.scratch_bytes() + emitter.scratch_bytes()),
                        scratch = ring + ring_bytes;
    const auto next_stage = [&](SharedAddress stage) {
        return stage + test.stage_bytes() == scratch ? ring : stage + test.stage_bytes();
    };

    // The stage that is emitted in a round is the one that loads next.
    SharedAddress counting = ring + test.stages_held() * test.stage_bytes(), emitting = ring;
    static_assert(GC_FUSED_AHEAD == 2);
    uint32_t loaded = UINT32_MAX, loading = UINT32_MAX;
#pragma unroll 1
    for (unsigned round = 0;; round++) {
        finish_loading_slice<GC_FUSED_AHEAD - 1>();
        const unsigned count = test.select(counting, loaded, scratch, round);
        if (lane_index() == 0) rounds.count(round, warp) = uint16_t(count);
        block_barrier();

        const Order order = rounds.order(round, warp).made_uniform();
        const uint32_t due = rounds.tile(round - GC_FUSED_AHEAD - test.delay()) * workers + warp;
        emitter.emit(emitting, scratch + test.scratch_bytes(), due, test.flags_due(scratch, round), order);
        if (order.is_last) return;
        test.start_loading(emitting, order.slice_to_load);
        loaded = loading;
        loading = order.slice_to_load;
        counting = next_stage(counting);
        emitting = next_stage(emitting);
    }
}
