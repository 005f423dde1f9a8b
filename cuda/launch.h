// What the host and the kernels agree on: sizes, and each kernel's parameters. Pointers are to device memory.
#pragma once
#include "pred/backend.h"

enum {
    // A warp compacts one slice at a time; each of its lanes takes one contiguous run of it.
    GC_RUN_BYTES = 64,
    GC_SLICE_BYTES = 32 * GC_RUN_BYTES,
    // Kept bytes are staged at their place within a 128-byte line of the output.
    GC_STAGING_BYTES = GC_SLICE_BYTES + 128,
    GC_WARPS_PER_BLOCK = 8,

    // The prescan runs over the counts of groups of flags. A group is a slice of scalars, or else this many
    // elements; a slice always holds a multiple of that.
    GC_SMALLEST_GROUP = 256,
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

// The selection array of the three steps.
typedef struct {
    uint8_t *flags;    // a bit for each element, in whole groups
    uint64_t *offsets; // a count for each group, which the prescan turns into an offset
    uint32_t group_size;
} gc_selection_array;

// How the blocks of the fused kernel work together.
typedef struct {
    uint64_t *published; // GC_FUSED_HISTORY rows of GC_FUSED_MAX_BLOCKS counts; zero at the start
    uint64_t *kept;
    uint32_t count;
} gc_rounds;

// For the kernels on one dense column of scalars. Any alignment will do; 16 bytes is the fastest.
typedef struct {
    const uint8_t *input;
    uint64_t count;
    gc_range range;
    gc_output_buffer output;
    bool rejects; // scatter the elements whose flag is clear
    gc_selection_array selection;
    gc_rounds rounds;
} gc_scalar_params;

typedef struct {
    const gc_instruction *program;
    const gc_column *columns;
    uint64_t count, first_index;
    uint32_t program_length, registers;
    bool has_previous;
    gc_selection_array selection;
} gc_interpreter_params;

// Any output, with the column that it copies rows from.
typedef struct {
    gc_output_buffer buffer;
    const uint8_t *rows;
    int64_t stride;
    uint32_t row_size;
    uint32_t reciprocal; // 2^16 over the units in a row, rounded up
    uint8_t unit;        // rows move this many bytes at a time; it divides every address and size
    uint8_t kind;        // a gc_output_kind
} gc_launch_output;

typedef struct {
    gc_launch_output output;
    uint64_t count, first_index;
    gc_selection_array selection;
} gc_scatter_params;

// Bytes that reach the device as a kernel's parameter, which a captured graph keeps a copy of.
typedef struct {
    uint64_t *to;
    uint32_t count;
    uint64_t words[448];
} gc_store_params;
