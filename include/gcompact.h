// gcompact: keeps the elements of arrays for which a predicate holds, in order and unchanged, on the CPU or a
// GPU. For C11 and C++. gcompact(1) describes predicates and types; gcompact(3) has examples.
//
// The caller owns all data. Nothing outside the given ranges is read or written, and data may have any
// alignment. No pointer to an argument is kept once a call returns, except by work that is left on a stream.
// Strings that are returned last as long as the library. It never prints, exits or handles a signal. It
// leaves the thread's CUDA context and floating-point mode as it found them, and no result depends on either.
#ifndef GCOMPACT_H
#define GCOMPACT_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

// Such as "0.1.0".
const char *gcompact_version(void);

// --- Errors ---

// These values never change. Later versions may add more.
typedef int32_t gcompact_status;
enum {
    GCOMPACT_OK = 0,
    GCOMPACT_BAD_ARGUMENT = 1,
    GCOMPACT_BAD_TYPE = 2,      // the text of a type
    GCOMPACT_BAD_PREDICATE = 3, // its syntax, names or types
    GCOMPACT_NO_MEMORY = 4,
    GCOMPACT_UNAVAILABLE = 5, // this build, machine or GPU can't do that
    GCOMPACT_GPU_FAILED = 6,
    GCOMPACT_BAD_INDEX = 7 // the predicate indexed a table beyond its ends
};

// The last argument of every function that can fail. It may be NULL, and is written only on failure.
typedef struct gcompact_error {
    gcompact_status status;
    char message[2044]; // for people, in UTF-8; for a bad predicate, two more lines point at the place
} gcompact_error;

// --- One array in host memory ---

// Copies the kept among `count` elements to `output`, which has room for `capacity`. *kept counts all that
// are kept; those that don't fit are left out. `type` is such as "f32", or a packed record such as
// "t:u64,pos:f32[3]". The output must not overlap the input. A large array is shared among all CPUs.
gcompact_status gcompact_filter(const char *type, const char *predicate, const void *input, size_t count,
                                void *output, size_t capacity, size_t *kept, gcompact_error *error);

// --- Plans ---
//
// A plan is described, compiled once, and then run many times:
//
//   1. gcompact_plan_new
//   2. gcompact_add_* for the arrays and outputs, and gcompact_set_* for the parameters
//   3. gcompact_compile
//   4. gcompact_run or gcompact_enqueue, and gcompact_set_* between runs
//   5. gcompact_plan_free
//
// A call that fails leaves the plan as it was. Any number of threads may make calls that take a const plan at
// once; a call that changes the plan must be alone with it. All plans on a GPU share its loaded kernels,
// which stay until the process ends.
typedef struct gcompact_plan gcompact_plan;

gcompact_status gcompact_plan_new(gcompact_plan **plan, gcompact_error *error);
// NULL is allowed. Work that is left on a stream, and captured graphs, don't need their plan.
void gcompact_plan_free(gcompact_plan *plan);

// Arrays are numbered from 0 in the order in which they are added, by any of the next four functions. All
// have the same number of rows, and an element is one row of each. There may be up to 4096, and as many
// outputs.

// The predicate sees the rows as `name`, `name[k]` or `name.field`, according to the type. If the name is
// NULL or empty, it sees a lone number as `x`, and fields by their own names.
gcompact_status gcompact_add_array(gcompact_plan *plan, const char *name, const char *type,
                                   gcompact_error *error);
// Rows of `row_size` bytes, below 2 GiB. The predicate sees only what gcompact_add_field names in them, if
// anything.
gcompact_status gcompact_add_rows(gcompact_plan *plan, size_t row_size, gcompact_error *error);
// An array of bytes. An element is kept only if its byte is not zero. A plan has at most one.
gcompact_status gcompact_add_mask(gcompact_plan *plan, gcompact_error *error);
// The same, for an array of another type of number, such as "i64".
gcompact_status gcompact_add_typed_mask(gcompact_plan *plan, const char *type, gcompact_error *error);
// Names what lies `offset` bytes into each row of the array that was added last, as offsetof would give it.
// With NULL for `type`, the field can't be tested, but counts among $1, $2 and so on.
gcompact_status gcompact_add_field(gcompact_plan *plan, const char *name, const char *type, size_t offset,
                                   gcompact_error *error);

// Tables are arrays of numbers that each batch gives, and that are read where they lie when it runs. Both
// functions add one. They are numbered from 0, and a plan has at most 16.

// The predicate sees `name[index]`, for any integer expression. A negative index counts from the end. `and`
// doesn't guard a lookup: every element's index must be in range.
gcompact_status gcompact_add_table(gcompact_plan *plan, const char *name, const char *type,
                                   gcompact_error *error);
// The predicate sees the table's first item as `name`, and that acts as a parameter. So a value can stay on
// the GPU, and a replayed graph sees its new one. It can't stand where the value must be known beforehand, as
// in "exp(x) > name" on a GPU. The type can't be "u64".
gcompact_status gcompact_add_scalar(gcompact_plan *plan, const char *name, const char *type,
                                    gcompact_error *error);

// What an output's items are.
typedef int32_t gcompact_output;
enum {
    GCOMPACT_OUTPUT_KEPT = 0,        // an array's kept rows
    GCOMPACT_OUTPUT_REJECTS = 1,     // its other rows
    GCOMPACT_OUTPUT_INDICES = 2,     // the kept elements' positions, as int64_t
    GCOMPACT_OUTPUT_MASK = 3,        // a byte for each element: 1 if it is kept, else 0
    GCOMPACT_OUTPUT_SCAN = 4,        // an int64_t for each element: how many of the batch are kept before it
    GCOMPACT_OUTPUT_COORDINATES = 5, // the kept positions in the batch's shape, as an int64_t for each axis
    GCOMPACT_OUTPUT_OFFSETS =
        6 // for each of the batch's boundaries: how many of the batch are kept before it
};

// Outputs are numbered from 0 as they are added. For rows, `detail` is the array's number. For coordinates it
// is the number of axes, from 1 to 32. For offsets it is 4 or 8: they and the boundaries are int32_t or
// int64_t. A plan has at most one output of each of those two kinds. A plan with no output just counts.
gcompact_status gcompact_add_output(gcompact_plan *plan, gcompact_output kind, size_t detail,
                                    gcompact_error *error);

// A parameter acts as a constant written in its place, as in "opacity > t" or "id in wanted". So a float is
// rounded to the type of the floats that it meets, and a built-in name such as `i` is hidden by a parameter
// of that name. Before the plan is compiled, these functions declare it to be an integer, a float or a list.
// Afterwards they change its value, which must be of the same kind. That needs no new GPU kernel, unless an
// integer in arithmetic crosses INT64_MAX, which makes the arithmetic unsigned. Work already enqueued or
// captured keeps the values that it had.
gcompact_status gcompact_set_integer(gcompact_plan *plan, const char *name, int64_t value,
                                     gcompact_error *error);
// The same kind as gcompact_set_integer.
gcompact_status gcompact_set_unsigned(gcompact_plan *plan, const char *name, uint64_t value,
                                      gcompact_error *error);
gcompact_status gcompact_set_float(gcompact_plan *plan, const char *name, double value,
                                   gcompact_error *error);
// `type` is "i64", "u64" or "f64". The values are in host memory, in any order. Setting any parameter of a
// compiled plan builds its lists' tables anew, which takes time in proportion to their length; on a GPU it
// also copies them to the device.
gcompact_status gcompact_set_list(gcompact_plan *plan, const char *name, const char *type, const void *values,
                                  size_t count, gcompact_error *error);
// Before compiling: makes a parameter that has been set act as a value of `type`, "f32" or "f64". It is then
// not rounded to a narrower float that it meets; that float is widened instead.
gcompact_status gcompact_set_precision(gcompact_plan *plan, const char *name, const char *type,
                                       gcompact_error *error);

// In this struct and the next, `struct_size` must be sizeof the struct, and zero is the default for all else,
// so clear the whole struct first. Later versions add members only at the end; a library that is given a
// nonzero one that it doesn't know returns GCOMPACT_UNAVAILABLE.
typedef struct gcompact_options {
    size_t struct_size;
    // NULL for the fastest. On the CPU: "scalar", "avx2", "avx512" or "neon". On a GPU: "fused", which is one
    // pass, or "blelloch", which is three and needs no time to compile. All give the same results.
    const char *kernel;
    size_t gpu;     // with `on_gpu`: CUDA's number for the device, whose primary context is used
    int32_t on_gpu; // nonzero if arrays and outputs will be in that GPU's memory, and not the host's
    int32_t invert; // nonzero to keep just the elements that the predicate and the mask together would drop
} gcompact_options;

// A NULL predicate leaves the choice to the mask, or with no mask is "x != 0". `options` may be NULL.
// Names are checked here. There are no tests on text or lists from files, and libm's functions, such as log,
// need host memory, unless they are only compared with constants, as in "sigmoid(x) > 0.9". On a GPU, the
// driver takes about 0.3 s over a predicate of a shape that is not in its cache, and loading the
// kernel may wait for all other work on the device.
gcompact_status gcompact_compile(gcompact_plan *plan, const char *predicate, const gcompact_options *options,
                                 gcompact_error *error);

// The next three ask about a compiled plan. For any other they give NULL or 0.

// The kernel that runs. Where "fused" can't be had, as with an old driver or tested rows of over about
// 13 KiB, it is "blelloch"; but its reductions are then compiled, and are quicker than if it had been asked
// for.
const char *gcompact_plan_kernel(const gcompact_plan *plan);
// Nonzero if the predicate uses `i` or `prev`. If not, any subset of the elements gets the same verdicts by
// itself.
int gcompact_plan_uses_position(const gcompact_plan *plan);
// The device memory that a run on up to `count` elements needs; 0 on the CPU. Ask again after setting a list.
size_t gcompact_workspace_size(const gcompact_plan *plan, size_t count);

// --- Runs ---
//
// A run shares the GPU: one free multiprocessor is enough for it, and it waits for no other stream.

// Its items must be aligned.
typedef struct gcompact_table {
    const void *first;
    size_t length;
    ptrdiff_t stride; // bytes from each item to the next, of any sign
} gcompact_table;

// The lists are in host memory. What they point to is where the plan's options said.
typedef struct gcompact_batch {
    size_t struct_size;
    size_t count;              // of elements
    const void *const *arrays; // the first row of each array
    const ptrdiff_t *strides;  // bytes from each row to the next, of any sign; NULL if all arrays are dense

    // Each output gets its items densely, up to its capacity; the rest is untouched, unless padded. An output
    // that overlaps another or a previous row, or lies between an array's first and last rows, is refused.
    // One with a capacity of 0 may be NULL. With NULL for `outputs`, the run only counts.
    void *const *outputs;
    const size_t *capacities; // in items

    // For a batch that goes on from an earlier one:
    uint64_t first_index; // the first element's `i`, and where the indices start; none may reach INT64_MAX
    const void *const
        *previous; // the row before the first, of each array; with NULL, the first `prev` is NaN

    // On the CPU:
    size_t threads; // the most to use, or 0 for one for each CPU

    // On a GPU; for the CPU, leave them zero:
    void *stream;    // a cudaStream_t or CUstream; NULL is the legacy default stream
    void *workspace; // device memory aligned to 16 bytes, with any contents, that no other run is using
    size_t workspace_size;

    const gcompact_table *tables;
    const uint64_t *shape; // for coordinates: a length for each axis, in C order; the first has no limit

    // For offsets, whose capacity is the number of boundaries. Those are positions, as the indices are, and
    // each is clipped to the batch.
    const void *boundaries; // aligned, and where the arrays are; or NULL, for 0 and the multiples of:
    uint64_t boundary_step;
    uint64_t offsets_below; // unless this is 0, larger offsets become one less than it

    // Unless this is 0, gcompact_run on a GPU may return once the count is known. The workspace is then free,
    // but the arrays and outputs are in use until the stream has done.
    uint64_t waits_only_for_count;
    // Unless this is 0, the rest of each GCOMPACT_OUTPUT_KEPT is zeroed, as far as its capacity or `count`
    // rows, whichever is less. On a GPU that is usually quicker than clearing it first.
    uint64_t pads_with_zeros;
} gcompact_batch;

// Returns when the outputs are written; on a GPU, it waits for the stream. *kept, in host memory, counts all
// that are kept, whatever the capacities. The rejects number `count - *kept`. After GCOMPACT_BAD_INDEX or a
// failure on a GPU, the outputs may hold anything; after any other, they are untouched.
gcompact_status gcompact_run(const gcompact_plan *plan, const gcompact_batch *batch, size_t *kept,
                             gcompact_error *error);
// For a plan on a GPU: puts the run on the stream, and returns. *kept is in device memory, aligned to 8
// bytes. It doesn't allocate, wait or compile, so it can be captured in a CUDA graph and replayed on changed
// data. If an index is out of range, *kept becomes UINT64_MAX.
gcompact_status gcompact_enqueue(const gcompact_plan *plan, const gcompact_batch *batch, uint64_t *kept,
                                 gcompact_error *error);

// --- Device memory, for callers that have no CUDA library of their own ---

// As cudaMalloc and cudaFree on that GPU. Freeing waits for the device's work; NULL is allowed.
gcompact_status gcompact_gpu_allocate(size_t gpu, size_t size, void **memory, gcompact_error *error);
void gcompact_gpu_free(size_t gpu, void *memory);

#ifdef __cplusplus
}
#endif
#endif
