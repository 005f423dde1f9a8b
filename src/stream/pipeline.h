// Read, select, pack, write in order: the way of every chunk, on any number of threads.
#pragma once
#include "format/output.h"
#include "stream/mask.h"
#include "stream/pool.h"

enum { GC_MAIN_OUTPUT, GC_REJECTS_OUTPUT, GC_OUTPUTS };

typedef struct {
    uint64_t bytes, total_bytes; // the total is GC_UNLIMITED if unknown
    uint64_t elements, kept;
} gc_totals;

typedef struct {
    gc_input *input;
    gc_mask *mask;                  // or NULL
    gc_output *outputs[GC_OUTPUTS]; // or NULL
    gc_backend *backend;
    gc_pool *pool;
    const gc_task *task;              // the input is its first column, and the mask its second
    gc_output_kind kinds[GC_OUTPUTS]; // what each output gets from the task, unless it needs the flags
    bool writes_positions;            // among the fields of an output
    bool reads_on;                    // to a checksum, after a run that has ended early
    size_t threads, chunk_size;
    uint64_t limit, max_count;
    // May be NULL. Never called on two threads at once. With no totals, it must clear the terminal's line,
    // and leave it clear until it gets totals again.
    void (*on_progress)(void *context, const gc_totals *totals);
    void *context;

    // These go on from one run to the next.
    uint64_t next_index;
    gc_buffer previous; // the element before the next, if the predicate uses it
    gc_totals totals;
} gc_pipeline;

// Whether a chunk can't be selected without knowing of those before it.
bool gc_depends_on_place(const gc_pipeline *pipeline);
// As many of its threads as a limit on the address space has room for.
size_t gc_pipeline_affordable_threads(const gc_pipeline *pipeline);
void gc_pipeline_report_progress(const gc_pipeline *pipeline, const gc_totals *totals);
// Runs from the input's position to its stop.
bool gc_pipeline_run(gc_pipeline *pipeline, gc_error *error);
