// The contract of a back end: run a program on columns in the caller's memory, and write what it keeps.
#pragma once
#include "base/buffer.h"
#include "pred/program.h"

typedef enum {
    GC_OUT_KEPT,    // a column's kept rows
    GC_OUT_REJECTS, // its other rows
    GC_OUT_INDEX,   // the kept positions, as i64
    GC_OUT_MASK,    // a byte for each element, 0 or 1
    GC_OUT_SCAN,    // for each element, how many of the batch are kept before it, as i64
    GC_OUT_FLAGS,   // a u64 for each 64 elements, as in bits.h; bits past the count are clear
    // These two need more of the batch, and an executor's `run` writes neither.
    GC_OUT_COORDINATES, // of the kept positions in the batch's shape, as an i64 for each axis
    GC_OUT_OFFSETS,     // for each of the batch's boundaries, how many are kept before it
} gc_output_kind;

enum { GC_OUTPUT_KINDS = GC_OUT_FLAGS + 1, GC_MAX_COORDINATES = 32 };

typedef struct {
    gc_output_kind kind;
    uint32_t column; // of kept and rejected rows
    uint32_t size;   // of an item of coordinates or offsets
} gc_output_spec;

// What stays the same from one batch to the next. A row is one element's bytes in one column.
typedef struct {
    gc_program program;
    gc_program fixed_shape;  // the same, with instructions that don't depend on the values of its constants
    gc_program for_cpu;      // the same, rewritten for the CPU's interpreter
    bool is_strided;         // batches on a device may have gaps between rows
    const size_t *row_sizes; // for each column
    size_t column_count;
    const gc_output_spec *outputs;
    size_t output_count;
    size_t indexed_count;
    bool checks_indices; // some indexed array is more than a scalar
} gc_task;

// Any alignment will do, and any stride, zero and negative too. Only the rows' own bytes are read.
typedef struct {
    const uint8_t *data;
    ptrdiff_t stride;
    const uint8_t *previous; // the row before the first; read only if the batch has one and `prev` is used
} gc_column;

// Items are written densely, at any alignment. Those that don't fit are left out. Unused capacity may be
// overwritten, but nothing past it is. It must not overlap a column or another output.
typedef struct {
    uint8_t *data;
    size_t capacity; // in items
} gc_output_buffer;

// An array that the program indexes. Its items are aligned.
typedef struct {
    const uint8_t *data;
    ptrdiff_t stride;
    size_t length;
    bool is_packed; // its items are bits. Only the GPU's fused kernel makes and reads such a copy.
} gc_indexed;

// Positions, one for each item of an output of offsets, and of that item's size. They are aligned, and may
// come in any order.
typedef struct {
    const uint8_t *positions; // or NULL, for the multiples of `step`
    uint64_t step;
    uint64_t limit; // that no offset passes
} gc_boundaries;

typedef struct {
    const gc_column *columns;
    const gc_output_buffer *outputs;
    size_t count;
    uint64_t first_index; // the first element's `i`
    bool has_previous;    // if not, the first element's `prev` is NaN
    const gc_indexed *indexed;
    uint32_t *out_of_range; // becomes 1 if an index is; the outputs then mean nothing
    const uint64_t *shape;  // for coordinates; the first length is not read
    gc_boundaries boundaries;
    bool pads; // a GPU then zeroes the rest of each output of kept rows, whose capacity is at most `count`
} gc_batch;

// The element of a batch at which a boundary lies, or else the nearer of its ends.
GC_SHARED uint64_t gc_boundary_at(const gc_boundaries *boundaries, size_t size, uint64_t number,
                                  uint64_t first_index, uint64_t count) {
    const int64_t position = !boundaries->positions ? (int64_t)(number * boundaries->step)
                             : size == 4 ? ((const int32_t *)(const void *)boundaries->positions)[number]
                                         : ((const int64_t *)(const void *)boundaries->positions)[number];
    if (position < (int64_t)first_index) return 0;
    return (uint64_t)position - first_index < count ? (uint64_t)position - first_index : count;
}

// A part of a batch in host memory. It starts at a multiple of 64.
typedef struct {
    size_t first, count;
    uint64_t *flags;          // a bit for each element; those past the count are clear
    size_t kept, kept_before; // in the part, and in the batch before it
} gc_part;

// One thread's scratch memory for one task, which must outlive it.
typedef struct gc_executor {
    // *kept counts all that are kept, whatever the capacities.
    bool (*run)(struct gc_executor *self, const gc_batch *batch, size_t *kept, gc_error *error);
    // On the CPU only: a run in two halves, so that threads can share a batch. The first sets the flags and
    // `kept`. The second needs `kept_before`, and writes the part's items and nothing else.
    void (*select)(struct gc_executor *self, const gc_batch *batch, gc_part *part);
    void (*emit)(struct gc_executor *self, const gc_batch *batch, const gc_part *part);
    void (*close)(struct gc_executor *self);
} gc_executor;

// Threads may share one.
typedef struct gc_backend {
    const gc_allocator *allocator; // gives the memory that it works on fastest; NULL for the heap
    // Optional: compiles what the task needs. False, with the reason, if executors will take a slower way
    // instead.
    bool (*prepare)(const struct gc_backend *self, const gc_task *task, gc_error *why_not);
    gc_executor *(*open_executor)(const struct gc_backend *self, const gc_task *task, gc_error *error);
    void (*close)(struct gc_backend *self);
} gc_backend;

static inline bool gc_output_has_rows(gc_output_kind kind) {
    return kind == GC_OUT_KEPT || kind == GC_OUT_REJECTS;
}

// The number of the first of that kind, or else the count of outputs.
size_t gc_task_find_output(const gc_task *task, gc_output_kind kind);
bool gc_task_has_output(const gc_task *task, gc_output_kind kind);
// The bytes of one element in all of the columns; at least 1.
size_t gc_task_element_size(const gc_task *task);
size_t gc_item_size(const gc_task *task, gc_output_spec spec);

static inline size_t gc_output_item_size(const gc_task *task, size_t output) {
    return gc_item_size(task, task->outputs[output]);
}

// The items that an output gets from `count` elements of which `kept` are kept, and the most that it can get.
size_t gc_output_items(gc_output_kind kind, size_t count, size_t kept);
size_t gc_output_most_items(gc_output_kind kind, size_t count);
// The program's only instruction, if that is one test of a column's whole row; else NULL.
const gc_instruction *gc_task_lone_test(const gc_task *task);
