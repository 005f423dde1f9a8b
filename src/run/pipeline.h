// Read, select, pack, write in order: the way of every chunk, on any number of threads.
#pragma once
#include "engine/pool.h"
#include "pred/backend.h"
#include "run/companion.h"
#include "schema/output.h"

typedef struct {
    uint64_t bytes, total_bytes; // the total is GC_UNLIMITED if unknown
    uint64_t elements, kept;
} gc_totals;

// An output, and what it gets of which column.
typedef struct {
    gc_output *output;
    gc_output_spec spec;
} gc_destination;

typedef struct {
    gc_input *input;
    gc_companion *companions;
    const gc_destination *destinations;
    size_t companion_count, destination_count;
    gc_backend *backend;
    gc_pool *pool;
    // Its columns are the input and then the companions. Its outputs are those of the destinations that need
    // no flags, in order, and then the flags, if anything needs them.
    const gc_task *task;
    bool writes_positions; // among the fields of an output
    bool reads_on;         // to a checksum, after a run that has ended early
    size_t threads, chunk_size;
    uint64_t limit, max_count;
    // May be NULL. Never called on two threads at once. With no totals, it must clear the terminal's line,
    // and leave it clear until it gets totals again.
    void (*on_progress)(void *context, const gc_totals *totals);
    void *context;

    // These go on from one run to the next.
    uint64_t next_index;
    gc_buffer previous; // the element before the next, if the predicate uses it: each column's row in turn
    gc_totals totals;
} gc_pipeline;

// Whether a chunk can't be selected without knowing of those before it.
bool gc_depends_on_position(const gc_pipeline *pipeline);
// How much of the first input to take next, so that with the companions' rows it makes a chunk.
size_t gc_pipeline_claim_size(const gc_pipeline *pipeline);
void gc_pipeline_report_progress(const gc_pipeline *pipeline, const gc_totals *totals);
// Runs from the input's position to its stop.
bool gc_pipeline_run(gc_pipeline *pipeline, gc_error *error);

// Each worker holds this many chunks at most.
enum { GC_SLOTS_PER_WORKER = 2 };
