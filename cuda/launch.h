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

    // A fused warp loads this many slices ahead. It emits each some rounds after counting it, by when every
    // block has
    // published its count. A longer delay takes more shared memory, and hides the rounds in which a block is
    // slow.
    GC_FUSED_AHEAD = 2,
    GC_FUSED_LEAST_DELAY = 2,
    GC_FUSED_MOST_DELAY = 7,
    GC_FUSED_WARP_BYTES = (GC_FUSED_AHEAD + GC_FUSED_LEAST_DELAY) * GC_SLICE_BYTES + GC_STAGING_BYTES,
    GC_FUSED_BLOCK_BYTES = 1280,
    GC_FUSED_MAX_WARPS = ((227 << 10) - GC_FUSED_BLOCK_BYTES) / GC_FUSED_WARP_BYTES, // what Hopper holds
    GC_FUSED_MAX_BLOCKS = 256,
    // Rounds of counts that are kept. No block gets more than twice the delay ahead of another's reading.
    GC_FUSED_HISTORY = 16,

    // The fused kernel with a generated test. Its parameters must fit in 4 KiB.
    GC_PROGRAM_MAX_WARPS = 31,
    GC_PROGRAM_MAX_RUN = 32,
    GC_PROGRAM_MAX_WINDOWS = 32,
    GC_PROGRAM_MAX_OUTPUTS = 16,
    GC_PROGRAM_MAX_CONSTANTS = 192,
    GC_PROGRAM_FLAG_BYTES =
        (GC_FUSED_MOST_DELAY + 1) * 32 * 4, // a warp's flags for the rounds that are not yet due

    // A warp of the gather kernel copies this many units of a row at a time.
    GC_GATHER_PIECE = 128,
};

// Shared memory for a list of positions within a slice, whose lanes each have `run_length` elements.
GC_SHARED unsigned gc_list_bytes(unsigned run_length) {
    return 32 * run_length * (unsigned)sizeof(uint16_t);
}

// The selection array of the three steps.
typedef struct {
    uint8_t *flags;    // a bit for each element, in whole groups
    uint64_t *offsets; // a count for each group, which the prescan turns into an offset
    uint32_t group_size;
} gc_selection_array;

// How the blocks of the fused kernel work together.
typedef struct {
    uint64_t *published;        // GC_FUSED_HISTORY rows of GC_FUSED_MAX_BLOCKS counts
    uint64_t first_stamp;       // above every stamp in `published`
    uint64_t *kept, *kept_copy; // the caller's may be across the bus, so later kernels read the copy
    uint32_t count;
    bool must_clear; // `published` may hold anything; the launch must then be cooperative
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
    const uint8_t *tables;
    uint64_t *reduced; // for each reduction in turn, a result for each element
    uint64_t count, first_index;
    uint32_t program_start, program_length, registers;
    uint32_t reduction; // the instruction that the kernel for reductions works on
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
    int32_t staged_at;   // where the rows are in a stage, or -1 if they are only in global memory
    uint8_t unit;        // rows move this many bytes at a time; it divides every address and size
    uint8_t kind;        // a gc_output_kind
    bool rejects;        // the rows or the indices are those of the dropped elements
} gc_launch_output;

typedef struct {
    gc_launch_output output;
    uint64_t count, first_index;
    gc_selection_array selection;
} gc_scatter_params;

// The part of each row of a column that a generated test reads. A stage holds these parts densely.
typedef struct {
    const uint8_t *data, *previous; // the part of the first row, and of the row before or else null
    int64_t stride;
    uint32_t size, staged_at;
    uint32_t lead;       // the bytes before `staged_at`, which end with the row before; 0 if that isn't read
    uint32_t reciprocal; // 2^31 over the units in a part, rounded up
    uint32_t unit;       // 4 if that divides every address and size; else 1
} gc_launch_window;

typedef struct {
    uint64_t count, first_index;
    gc_rounds rounds;
    const uint8_t *tables;
    uint32_t run_length, slice_length; // in elements; a slice has at most 32 runs
    uint32_t lanes_per_row; // more than 1 if lanes share the items of a reduction; a run is then one element
    uint32_t stage_bytes, stages_held, delay, window_count, output_count;
    bool has_previous;
    bool writes_only_kept; // so a slice that keeps nothing writes nothing
    gc_launch_window windows[GC_PROGRAM_MAX_WINDOWS];
    gc_launch_output outputs[GC_PROGRAM_MAX_OUTPUTS];
    uint64_t constants[GC_PROGRAM_MAX_CONSTANTS];
} gc_program_params;

// Copies the rows at the positions that the fused kernel has listed.
typedef struct {
    gc_launch_output output;
    const uint64_t *indices, *kept; // the indices count from first_index
    uint64_t count, first_index;
} gc_gather_params;

// Bytes that reach the device as a kernel's parameter, which a captured graph keeps a copy of.
typedef struct {
    uint64_t *to;
    uint32_t count;
    uint64_t words[448];
} gc_store_params;
