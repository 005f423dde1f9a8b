// What the host and the kernels agree on: sizes, and each kernel's parameters. Pointers are to device memory.
#pragma once
#include "pred/backend.h"
#include "pred/reduction.h"

enum {
    // A warp compacts one slice at a time; each of its lanes takes one contiguous run of it.
    GC_RUN_BYTES = 64,
    GC_SLICE_BYTES = 32 * GC_RUN_BYTES,
    // Kept bytes are staged at their place within a 128-byte line of the output.
    GC_STAGING_BYTES = GC_SLICE_BYTES + 128,
    GC_WARPS_PER_BLOCK = 8,
    GC_BLOCK_THREADS = 32 * GC_WARPS_PER_BLOCK,

    // The prescan runs over the counts of groups of flags. A group is a slice of scalars, or else this many
    // elements; a slice always holds a multiple of that.
    GC_SMALLEST_GROUP = 256,
    GC_PRESCAN_THREADS = 512,
    GC_PRESCAN_BLOCK = 2 * GC_PRESCAN_THREADS,

    // Elements that each thread of the interpreter carries through an instruction.
    GC_INTERPRETER_BATCH = 4,

    // A fused warp loads this many slices ahead. It emits each some rounds after counting it, by when the
    // earlier tiles' counts should be known. A longer delay hides more of another block's lateness.
    GC_FUSED_AHEAD = 2,
    GC_FUSED_LEAST_DELAY = 2,
    GC_FUSED_MOST_DELAY = 7,
    GC_FUSED_WARP_BYTES = (GC_FUSED_AHEAD + GC_FUSED_LEAST_DELAY) * GC_SLICE_BYTES + GC_STAGING_BYTES,
    GC_FUSED_BLOCK_BYTES = 1664,
    GC_FUSED_MAX_WARPS = ((227 << 10) - GC_FUSED_BLOCK_BYTES) / GC_FUSED_WARP_BYTES, // what Hopper holds
    GC_MOST_TILES = UINT32_MAX / 32, // so that a slice's number fits in 32 bits
    // A loan is memory for a launch's gc_tiles that is already zero, and that the kernel leaves so.
    GC_LOANS = 16,
    GC_LOAN_BYTES = 64 << 10, // for the tiles of about 90 MB

    // The fused kernel with a generated test. Its parameters must fit in 4 KiB.
    GC_PROGRAM_MAX_WARPS = 31,
    GC_PROGRAM_MAX_RUN = 32,
    GC_PROGRAM_MAX_WINDOWS = 32,
    GC_PROGRAM_MAX_OUTPUTS = 16,
    GC_PROGRAM_MAX_CONSTANTS = 168,
    GC_PROGRAM_FLAG_BYTES =
        (GC_FUSED_MOST_DELAY + 1) * 32 * 4, // a warp's flags for the rounds that are not yet due

    // A reduction with more instructions in its body is left to the interpreter.
    GC_MOST_GENERATED_BODY = 32,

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

// Each has a sector of the cache to itself: stores are slow to one that many blocks write and poll.
typedef struct {
    uint16_t kept_plus_one, padding[15];
} gc_published_count;

// How the blocks of the fused kernel share out the tiles. A lone block reads neither `drawn` nor `published`;
// for more, both start at zero.
typedef struct {
    uint32_t *drawn;
    gc_published_count *published; // for each tile
    uint64_t *kept, *kept_copy;    // the first may be in host memory, so later kernels read the copy
    // If the memory is on loan, the last block to leave clears it, and then `is_on_loan`, which else is null.
    uint32_t *have_left;
    uint64_t *is_on_loan;
    uint32_t count;
} gc_tiles;

// What a range needs done to an element to make its key. Only the floats whose NaN is inverted need both
// masking and flipping.
typedef enum { GC_PLAIN, GC_MASKED, GC_FLIPPED, GC_NAN_INVERTED } gc_keying;

// A range as the kernels for scalars test it. Bytes are tested four at a time, so each has its own copy of
// their numbers.
typedef struct {
    gc_keying keying;
    bool big_endian;
    uint64_t keep, flip;
    uint64_t low, beyond_span; // of wider keys, in their top bits: adding the second to `key - low` carries
                               // if that is above the span
    // For bytes, the two ends of the range. A byte's low seven bits, plus the addend, reach the top bit if
    // they reach the end's.
    uint32_t ends[2], addends[2];
    uint32_t inverts; // all bits, or none
    // If not 0, the range of bytes is one side of a bound: it holds those whose top bit differs from that of
    // ends[0], and whose other bits reach the top one when multiplied by this and added to addends[0].
    int32_t direction;
} gc_scalar_test;

// For the kernels on one dense column of scalars. Any alignment will do; 16 bytes is the fastest.
typedef struct {
    const uint8_t *input;
    uint64_t size; // in bytes
    uint32_t whole_slices;
    uint32_t aligned_slices; // the same if the input is aligned to 16 bytes, or else 0
    gc_scalar_test test;
    gc_output_buffer output;
    bool rejects; // scatter the elements whose flag is clear
    bool pads;    // for the fused kernel
    gc_selection_array selection;
    gc_tiles tiles;
} gc_scalar_params;

// For each reduction in turn, and each row, the results of its pieces.
typedef struct {
    uint64_t *results;
    uint64_t rows;
    uint32_t most_in_row;
} gc_pieces;

typedef struct {
    uint32_t number, combine, type, items;
    uint32_t lanes; // that share a piece
} gc_reduction_facts;

GC_SHARED gc_reduction_facts gc_facts_of_reduction(const gc_instruction *step) {
    const gc_reduction_facts facts = {(uint32_t)step->constant, step->combine, step->type, step->items,
                                      gc_partial_count(step->items) / GC_PARTIALS_PER_LANE};
    return facts;
}

typedef struct {
    uint64_t constants[GC_PROGRAM_MAX_CONSTANTS];
    // For each instruction of the body that reads a field, where that is in the first row.
    const uint8_t *fields[GC_MOST_GENERATED_BODY];
    int64_t strides[GC_MOST_GENERATED_BODY];
    gc_pieces pieces;
} gc_reduction_params;

typedef struct {
    const gc_instruction *program;
    const gc_column *columns;
    const uint8_t *tables;
    gc_pieces pieces;
    uint64_t count, first_index;
    uint32_t program_start, program_length, registers;
    uint32_t reduction; // the instruction that the kernel for reductions works on
    bool has_previous;
    gc_selection_array selection;
    uint32_t *out_of_range;
    gc_indexed indexed[GC_MAX_INDEXED];
} gc_interpreter_params;

// What the offsets at any boundaries are worked out from, afterwards. There is one for each slice.
typedef struct {
    uint64_t kept_before;
    uint32_t flags[32]; // of each lane's run
} gc_slice_mark;

// Any output, with the column that it copies rows from.
typedef struct {
    gc_output_buffer buffer; // for offsets, it takes the slices' marks
    const uint8_t *rows;
    int64_t stride;
    uint32_t row_size;    // or that of an item of coordinates
    uint32_t reciprocal;  // 2^32 over the units in a row, rounded up; 0 if rows are too long for that to
                          // divide exactly
    int32_t staged_at;    // where the rows are in a stage, or -1 if they are only in global memory
    uint8_t unit;         // rows move this many bytes at a time; it divides every address and size
    uint8_t kind;         // a gc_output_kind
    bool has_dense_words; // the rows follow one another in global memory, and the unit is 4
    bool rejects;         // the rows or the indices are those of the dropped elements
} gc_launch_output;

// What the outputs of a kernel can be.
typedef struct {
    uint32_t kinds; // a bit for each
    uint32_t has_rejects, has_staged_rows, has_global_rows;
    uint32_t units;    // a bit for each
    uint32_t row_size; // that all rows have, or else 0
} gc_output_facts;

typedef struct {
    gc_launch_output output;
    uint64_t count, first_index;
    gc_selection_array selection;
    uint64_t shape[GC_MAX_COORDINATES];
} gc_scatter_params;

// What holds for every run of a generated kernel. The driver gets these as constants, and so drops the code
// for all else.
typedef struct {
    uint32_t run_length;    // in elements; a slice has at most 32 runs
    uint32_t lanes_per_row; // more than 1 if lanes share the items of a reduction; a run is then one element
    uint32_t stage_bytes, window_count, first_window_size, first_window_lead;
    uint32_t most_outputs;
    gc_output_facts outputs;
} gc_program_facts;

// The part of each row of a column that a generated test reads. A stage holds these parts densely.
typedef struct {
    const uint8_t *data, *previous; // the part of the first row, and of the row before or else null
    int64_t stride;
    uint16_t size, staged_at;
    uint16_t unit; // 4 if that divides every address and size; else 1
    uint16_t lead; // the bytes before `staged_at`, which end with the row before; 0 if that isn't read
    // The range of slices that can be loaded, with their lead, as dense 16-byte words.
    uint32_t first_aligned, aligned_slices;
    uint32_t reciprocal; // 2^31 over the units in a part, rounded up
} gc_launch_window;

typedef struct {
    uint64_t count, first_index;
    gc_tiles tiles;
    const uint8_t *tables;
    uint32_t *out_of_range;
    uint32_t slice_length;              // in elements
    uint32_t whole_slices, last_length; // the second is of a shorter slice after them, and may be 0
    uint32_t stages_held, delay, output_count;
    bool has_previous, pads;
    gc_launch_window windows[GC_PROGRAM_MAX_WINDOWS];
    gc_launch_output outputs[GC_PROGRAM_MAX_OUTPUTS];
    uint64_t shape[GC_MAX_COORDINATES];
    uint64_t constants[GC_PROGRAM_MAX_CONSTANTS];
} gc_program_params;

typedef struct {
    const gc_slice_mark *marks;
    gc_boundaries boundaries;
    gc_output_buffer output;
    uint64_t count, first_index;
    uint32_t slice_length, run_length, item_size;
} gc_offsets_params;

// Copies the rows at the positions that an earlier kernel has listed.
typedef struct {
    gc_launch_output output;
    const uint64_t *indices, *kept; // the indices count from first_index
    uint64_t count, first_index;
} gc_gather_params;

typedef struct {
    gc_indexed bools;
    uint32_t *bits;
} gc_packing_params;

// Bytes that reach the device as a kernel's parameter, which a captured graph keeps a copy of.
typedef struct {
    uint64_t *to;
    uint32_t count;
    uint64_t words[448];
} gc_store_params;
