// What the host and the kernels agree on.
#pragma once
#include "pred/program.h"

// A device pointer is only a number to the host.
#ifdef __CUDACC__
#define GC_ON_DEVICE(type) type *
#else
#define GC_ON_DEVICE(type) uint64_t
#endif

enum {
    // A warp compacts one slice at a time; each of its lanes takes one contiguous run of it.
    GC_RUN_BYTES = 64,
    GC_SLICE_BYTES = 32 * GC_RUN_BYTES,
    // Kept bytes are staged at their place within a 128-byte line of the output.
    GC_STAGING_BYTES = GC_SLICE_BYTES + 128,
    GC_WARPS_PER_BLOCK = 8,

    // The prescan runs over the counts of groups of flags: a slice of scalars, or this many records.
    GC_RECORD_GROUP = 256,
    GC_PRESCAN_THREADS = 512,
    GC_PRESCAN_BLOCK = 2 * GC_PRESCAN_THREADS,

    // Elements that each thread of the interpreter carries through an instruction.
    GC_INTERPRETER_BATCH = 4,

    // A fused warp keeps this many slices in shared memory, and packs each one this many rounds after
    // counting it, by when every block has published its count.
    GC_FUSED_STAGES = 4,
    GC_FUSED_DELAY = 2,
    GC_FUSED_WARP_BYTES = GC_FUSED_STAGES * GC_SLICE_BYTES + GC_STAGING_BYTES,
    GC_FUSED_BLOCK_BYTES = 1024,
    GC_FUSED_MAX_WARPS = ((227 << 10) - GC_FUSED_BLOCK_BYTES) / GC_FUSED_WARP_BYTES, // what Hopper holds
    GC_FUSED_MAX_BLOCKS = 256,
    // Rounds of counts that are kept. No block gets more than twice the delay ahead of another's reading.
    GC_FUSED_HISTORY = 8,
};

// Every kernel but the prescan's takes this one argument.
typedef struct {
    GC_ON_DEVICE(const uint8_t) input; // any alignment, fastest at 16; `prev` reads the element before it
    GC_ON_DEVICE(uint8_t) output;      // aligned for the element's type
    GC_ON_DEVICE(const uint8_t) mask;  // flags that must hold too, or null
    GC_ON_DEVICE(uint8_t) flags;       // the selection array, a bit an element, in whole groups
    GC_ON_DEVICE(uint64_t) offsets;    // a count for each group, which the prescan makes an offset
    GC_ON_DEVICE(uint64_t) kept;
    GC_ON_DEVICE(uint64_t) published; // fused: GC_FUSED_HISTORY rows of GC_FUSED_MAX_BLOCKS counts
    GC_ON_DEVICE(const gc_instruction) program;
    uint64_t count, first_index;
    uint64_t first_round; // fused: above every round of earlier launches, so stale counts never match
    uint32_t rounds;
    uint32_t element_size, group_size;
    uint32_t program_length, registers;
    gc_range range;
    bool invert;  // the predicate and mask together
    bool rejects; // scatter the elements whose flag is clear
} gc_launch_params;
