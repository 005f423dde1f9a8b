// What the pipeline asks of a back end: select a batch of elements, then pack them.
#pragma once
#include "base/buffer.h"
#include "pred/program.h"

typedef enum { GC_SCALAR, GC_AVX2, GC_AVX512, GC_NEON, GC_BLELLOCH, GC_FUSED, GC_KERNELS } gc_kernel;

typedef enum { GC_EMIT_VALUES, GC_EMIT_INDEX, GC_EMIT_MASK, GC_EMIT_SCAN, GC_EMIT_COUNT } gc_emit;

typedef struct {
    const gc_program *program;
    size_t element_size;
    bool invert; // the predicate and the mask together
    gc_emit emit;
    bool wants_rejects, wants_flags;
} gc_task;

typedef struct {
    // GC_SLACK bytes after the elements are readable, and for `prev` one element before them.
    const uint8_t *elements;
    size_t count;
    uint64_t first_index;
    const uint64_t *mask; // flags that must hold too, or NULL
} gc_batch;

typedef struct {
    size_t kept;
    gc_buffer emitted; // kept elements, i64 indices, u8 flags, or the i64 prescan within this batch
    gc_buffer rejects;
    gc_buffer flags; // bits past the count are arbitrary
} gc_result;

// A lane is what one thread needs to run batches.
typedef struct gc_executor gc_executor;

typedef struct gc_backend {
    gc_kernel kernel;
    const gc_allocator *allocator; // for batches and results; NULL for the heap
    gc_executor *(*open_lane)(struct gc_backend *self, const gc_task *task, gc_error *error);
    bool (*run)(gc_executor *lane, const gc_batch *batch, gc_result *result, gc_error *error);
    void (*close_lane)(gc_executor *lane);
    void (*close)(struct gc_backend *self);
} gc_backend;

const char *gc_kernel_name(gc_kernel kernel);
bool gc_kernel_is_built(gc_kernel kernel);

static inline bool gc_runs_on_gpu(gc_kernel kernel) {
    return kernel >= GC_BLELLOCH;
}

// NULL, and an error that says why, if the kernel can't run here.
gc_backend *gc_open_backend(gc_kernel kernel, gc_error *error);

// The bytes that a task emits for `count` elements, of which `kept` are kept.
size_t gc_emitted_size(const gc_task *task, size_t count, size_t kept);
void gc_release_result(gc_result *result);
