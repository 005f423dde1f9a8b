#include "backends/gpu/staging.h"

#include "base/bits.h"
#include "pred/reduction.h"

enum {
    // Memory is fetched in pieces of about this size, so leaving out a smaller gap saves nothing.
    FETCH_BYTES = 64,
    // What a lane takes in a round. More would leave room for too few warps.
    RUN_BYTES = 96,
    // One warp's stages must fit in the 64 KiB of the oldest card.
    MOST_SLICE_BYTES = 32 * 432,
    // The test is written out for each element of a run. This bounds the time that the driver takes over it.
    MOST_COST_PER_RUN = 400,
};

const gc_row_window *gc_staging_find(const gc_staging *staging, uint32_t column, uint32_t offset,
                                     size_t size) {
    for (const gc_row_window *w = staging->windows; w < staging->windows + staging->window_count; w++)
        if (w->column == column && w->offset <= offset && offset + size <= w->offset + w->size) return w;
    return NULL;
}

static bool cover_field(gc_staging *staging, const gc_instruction *step, size_t row_size) {
    const uint32_t size = gc_field_bytes(step);
    const bool takes_whole_row = row_size <= FETCH_BYTES || row_size <= size + size / 2;
    const uint32_t begin = takes_whole_row ? 0 : step->offset,
                   end = takes_whole_row ? (uint32_t)row_size : begin + size;
    if (gc_staging_find(staging, step->column, begin, end - begin)) return true;
    for (gc_row_window *w = staging->windows; w < staging->windows + staging->window_count; w++) {
        const uint32_t first = (uint32_t)gc_min(begin, w->offset),
                       last = (uint32_t)gc_max(end, w->offset + w->size);
        if (w->column != step->column || last - first > w->size + gc_max(FETCH_BYTES / 2, size)) continue;
        w->offset = first;
        w->size = last - first;
        return true;
    }
    if (staging->window_count == GC_PROGRAM_MAX_WINDOWS) return false;
    staging->windows[staging->window_count++] = (gc_row_window){step->column, begin, end - begin, 0, 0};
    return true;
}

// Roughly in machine instructions over four.
static size_t cost_of(const gc_program *program) {
    size_t cost = 0;
    for (const gc_instruction *step = program->instructions; step < program->instructions + program->length;
         step++)
        cost += step->op == GC_DIVIDE || step->op == GC_MODULO || step->op == GC_SQRT ? 8 : 1;
    return gc_max(cost, 1);
}

bool gc_staging_plan(const gc_program *program, const size_t *row_sizes, gc_staging *staging,
                     gc_error *error) {
    const gc_instruction *end = program->instructions + program->length;
    *staging = (gc_staging){.lanes_per_row = 1, .has_reductions = program->reductions > 0};
    bool fits = true;
    for (const gc_instruction *step = program->instructions; fits && step < end; step++)
        if (gc_reads_field(step->op)) fits = cover_field(staging, step, row_sizes[step->column]);
    for (const gc_instruction *step = program->instructions; fits && step < end; step++) {
        if (!step->previous) continue;
        gc_row_window *w =
            (gc_row_window *)gc_staging_find(staging, step->column, step->offset, gc_field_bytes(step));
        w->lead = (uint32_t)gc_round_up(w->size, 16);
    }
    for (const gc_instruction *step = program->instructions; step < end; step++)
        if (step->op == GC_REDUCE)
            staging->lanes_per_row = (uint32_t)gc_max(staging->lanes_per_row,
                                                      gc_partial_count(step->items) / GC_PARTIALS_PER_LANE);
    size_t bytes = 0, leads = 0, size_bits = 0;
    for (size_t k = 0; k < staging->window_count; k++) {
        bytes += staging->windows[k].size;
        leads += staging->windows[k].lead;
        size_bits |= staging->windows[k].size;
    }
    // Wide rows get more lanes than their reductions need, so that there is room for several warps.
    while (staging->has_reductions && staging->lanes_per_row < 32 &&
           bytes * 32 / staging->lanes_per_row > (size_t)RUN_BYTES * 2 * 32)
        staging->lanes_per_row *= 2;
    const uint32_t runs = 32 / staging->lanes_per_row;
    if (!fits || runs * bytes + (staging->has_reductions ? leads : 0) > MOST_SLICE_BYTES)
        return gc_fail(error, GC_UNAVAILABLE,
                       "the tested fields are too many or too long to hold in the GPU's shared memory");

    size_t run = gc_min(gc_min(RUN_BYTES / gc_max(bytes, 1), MOST_COST_PER_RUN / cost_of(program)),
                        GC_PROGRAM_MAX_RUN);
    if (run > 4 && size_bits % 4) run = gc_round_up(run, 4); // so that runs can be read in words
    staging->run_length = staging->has_reductions ? 1 : (uint32_t)gc_max(run, 1);
    for (gc_row_window *w = staging->windows; w < staging->windows + staging->window_count; w++) {
        w->staged_at = staging->stage_bytes + w->lead;
        staging->stage_bytes =
            w->staged_at + (uint32_t)gc_round_up((size_t)runs * staging->run_length * w->size, 16);
    }
    staging->stage_bytes =
        (uint32_t)gc_max(staging->stage_bytes, 16); // stages are told apart by their addresses
    return true;
}
