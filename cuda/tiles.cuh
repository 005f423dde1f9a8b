// How the blocks of the fused kernel share out the input, and learn where their results go.
//
// A tile is one slice for each of a block's workers. In each round a block starts to load a tile, counts the
// one of GC_FUSED_AHEAD rounds before, and emits the one that it counted `delay` rounds before. One more warp
// leads the workers: it draws their tiles, publishes each tile's count, and adds up the counts of all earlier
// tiles.
//
// This can't deadlock, however few blocks run at once. A block draws its first tile from a counter. If all
// blocks are then seen to have done so, all are running, and they take turns. If not, they go on drawing from
// the counter. Either way, every tile before a block's own belongs to a block that is running. Before it
// publishes a tile, a block waits only for tiles below those that it took earlier. So the lowest tile that is
// unpublished waits for nothing.
#pragma once
#include "slice.cuh"

// Tiles and slices are known by their numbers. Those of this tile lie past the end of any input.
constexpr uint32_t NO_TILE = GC_MOST_TILES;

static_assert(GC_FUSED_MAX_WARPS * GC_SLICE_BYTES < UINT16_MAX && GC_FUSED_MAX_WARPS <= GC_PROGRAM_MAX_WARPS);

// What a worker is to do after a barrier.
struct alignas(16) Order {
    uint64_t offset; // of the slice that it emits
    uint16_t count;  // of that slice's kept, as far as there is room
    bool is_last;
    uint32_t slice_to_load;

    // Tells the compiler that the lanes agree, so that it knows they never part on these.
    __device__ Order made_uniform() const {
        return {offset, uint16_t(uniform(count)), bool(__any_sync(ALL_LANES, is_last)), slice_to_load};
    }
};

// What the leader and the workers tell each other. Each ring is long enough for one barrier a round.
class Rounds {
    Order orders[2][32];
    uint16_t counts[GC_FUSED_MOST_DELAY + 1][32];
    uint32_t tiles[16];
    static_assert(GC_FUSED_AHEAD + GC_FUSED_MOST_DELAY + 2 <= 16);

  public:
    // The tile that starts to load. A round before the first has none.
    __device__ uint32_t &tile(unsigned round) {
        return tiles[round % 16];
    }
    __device__ Order &order(unsigned round, unsigned worker) {
        return orders[round % 2][worker];
    }
    // How many are kept of the slice that the worker counts.
    __device__ uint16_t &count(unsigned round, unsigned worker) {
        return counts[round % (GC_FUSED_MOST_DELAY + 1)][worker];
    }
};

static_assert(sizeof(Rounds) <= GC_FUSED_BLOCK_BYTES);

// The workers and the leader reach the barrier at different places in the code.
__device__ inline void block_barrier() {
    asm volatile("barrier.sync 0;" ::: "memory");
}

// Gives the leader its block's tiles, in rising order. Taking turns is faster than drawing, since it keeps
// each block's tiles evenly apart.
class Dealer {
    static constexpr uint32_t SOME_ARE_LATE = 1U << 31;
    static constexpr int PATIENCE = 12; // in trips to memory
    uint32_t last = 0;
    bool takes_turns = gridDim.x == 1;

    __device__ static uint32_t draw(uint32_t *drawn) {
        return __shfl_sync(ALL_LANES, lane_index() == 0 ? atomicAdd(drawn, 1) : 0, 0) & ~SOME_ARE_LATE;
    }

    // All blocks get the same answer: once every block has drawn in time, nothing changes the counter.
    __device__ static bool all_have_started(uint32_t *drawn) {
#pragma unroll 1
        for (int trips = 0;; trips++) {
            const uint32_t seen = __shfl_sync(ALL_LANES, *static_cast<volatile uint32_t *>(drawn), 0);
            if (seen >= gridDim.x) return seen == gridDim.x;
            if (trips >= PATIENCE && lane_index() == 0) atomicCAS(drawn, seen, seen | SOME_ARE_LATE);
        }
    }

  public:
    __device__ uint32_t next(const gc_tiles &tiles, unsigned round) {
        if (round > 0 && (last == NO_TILE || gridDim.x == tiles.count)) return NO_TILE;
        if (round == 1 && !takes_turns) takes_turns = all_have_started(tiles.drawn);
        last = takes_turns ? last + (round ? gridDim.x : 0) : draw(tiles.drawn);
        return last = last < tiles.count ? last : NO_TILE;
    }
};

__device__ inline uint64_t wait_for_tiles(const volatile gc_published_count *published, uint32_t first,
                                          uint32_t end) {
    constexpr unsigned DEPTH = 9;
    uint64_t kept = 0;
    while (first < end) {
        // All the loads go out before any is looked at: one trip to memory, not several.
        const volatile gc_published_count *own = published + first + lane_index();
        const int left = int(end - first - lane_index());
        unsigned words[DEPTH], least = 1, sum = 0;
#pragma unroll
        for (int k = 0; k < DEPTH; k++)
            words[k] = 32 * k < left ? own[32 * k].kept_plus_one : 1;
#pragma unroll
        for (int k = 0; k < DEPTH; k++)
            least = min(least, words[k]), sum += words[k];
        if (!__all_sync(ALL_LANES, least)) continue;
        kept += warp_sum(sum - DEPTH);
        first += 32 * DEPTH;
    }
    return kept;
}

__device__ inline void return_loan(const gc_tiles &tiles) {
    __threadfence();
    if (gridDim.x > 1 &&
        !__any_sync(ALL_LANES,
                    lane_index() == 0 && atomicInc(tiles.have_left, gridDim.x - 1) == gridDim.x - 1))
        return;
    __threadfence();
    *tiles.drawn = 0;
#pragma unroll 1
    for (unsigned word = lane_index(); word < tiles.count * (sizeof *tiles.published / sizeof(uint4));
         word += 32)
        reinterpret_cast<uint4 *>(tiles.published)[word] = {};
    __threadfence_system();
    __syncwarp();
    if (lane_index() == 0) *static_cast<volatile uint64_t *>(tiles.is_on_loan) = false;
}

// `room` is the output's capacity.
__device__ inline void lead(const gc_tiles &tiles, uint64_t room, Rounds &rounds, unsigned delay,
                            unsigned workers) {
    const auto own_count = [&](unsigned round) {
        return lane_index() < workers ? rounds.count(round, lane_index()) : 0;
    };
    const unsigned lag = GC_FUSED_AHEAD + delay;
    if (lane_index() < 16) rounds.tile(lane_index()) = NO_TILE;
    __syncwarp();
    Dealer dealer;
    uint64_t kept = 0;
    for (unsigned round = 0, summed = 0;; round++) {
        const uint32_t drawn = dealer.next(tiles, round);
        // The input has pushed the cleared counts out of the cache, and a poll that missed would outlast a
        // round.
        if (drawn != NO_TILE) prefetch(tiles.published + min(drawn + gridDim.x, tiles.count - 1));
        Order order = {.is_last = round + 1 >= lag && rounds.tile(round + 1 - lag) == NO_TILE};
        if (const uint32_t due = rounds.tile(round - lag); due != NO_TILE) {
            const unsigned count = own_count(round - delay), through = warp_inclusive_sum(count);
            kept += wait_for_tiles(tiles.published, summed, due);
            order.offset = kept + through - count;
            order.count = uint16_t(part_below(order.offset, count, room));
            kept += __shfl_sync(ALL_LANES, through, 31);
            summed = due + 1;
            if (summed == tiles.count && lane_index() == 0)
                *static_cast<volatile uint64_t *>(tiles.kept) = *tiles.kept_copy = kept;
        }
        order.slice_to_load = drawn * workers + lane_index();
        rounds.order(round, lane_index()) = order;
        if (lane_index() == 0) rounds.tile(round) = drawn;
        block_barrier();

        if (order.is_last) break;
        const uint32_t counted = rounds.tile(round - GC_FUSED_AHEAD);
        const unsigned total = warp_sum(own_count(round));
        if (counted != NO_TILE && lane_index() == 0)
            static_cast<volatile gc_published_count *>(tiles.published)[counted].kept_plus_one =
                uint16_t(total + 1);
    }
    if (tiles.is_on_loan) return_loan(tiles);
}
