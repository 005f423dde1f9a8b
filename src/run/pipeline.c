// Each worker takes a chunk all the way, so it stays in that core's cache. A finished chunk is left in a
// ring, and whoever finishes the next one due writes all that are ready. Each worker has two slots: that
// bounds memory, and lets it go on while a slower one holds up the writing.
#include "run/pipeline.h"

#include "base/bits.h"
#include "engine/turns.h"
#include "pred/compile.h"

#include <stdlib.h>

// A chunk's part of one output.
typedef struct {
    gc_buffer packed, encoded;
    const gc_buffer *bytes; // one of those
    size_t count;
    gc_digest digest;
} piece;

typedef struct {
    gc_chunk chunk;
    gc_chunk *companions; // one for each, with as many elements
    bool *must_load;      // for each of those
    piece *pieces;        // one for each destination
    uint64_t number;
    uint64_t free_at; // the count of written chunks from which it may be used again
    uint64_t first_index;
    gc_buffer previous, flags;
    size_t kept;
} slot;

typedef struct run run;

typedef struct {
    run *run;
    gc_work work;
    gc_executor *executor;
    gc_buffer elements; // lent to the slot in hand; one that waits to be written has no need of them
    slot slots[GC_SLOTS_PER_WORKER];
} worker;

struct run {
    gc_pipeline *pipeline;
    bool needs_aligning, needs_tally, needs_previous;
    worker *workers;
    gc_error *error;

    pthread_mutex_t claim_lock;
    uint64_t claimed;
    bool has_claimed_last;
    atomic_bool has_called_workers;

    gc_turns turns;
    gc_counter cut, aligned, tallied, written;
    bool has_aligned_last;
    uint64_t kept_before;

    pthread_mutex_t ring_lock;
    slot **ring;
    bool is_writing;
};

static void replace_error(gc_chunk *chunk, const gc_error *error, size_t elements_before) {
    gc_chunk_fail(chunk, error);
    chunk->count = elements_before;
}

// Ends the array after `count` elements of this chunk. An error in what follows is dropped.
static void end_array_after(slot *s, size_t count) {
    replace_error(&s->chunk, &(gc_error){0}, count);
    s->chunk.is_last = true;
}

size_t gc_pipeline_claim_size(const gc_pipeline *pipeline) {
    // Rows of text may suddenly get longer. Those of the first input are seldom near the shortest possible.
    enum { MOST_TEXT_ROWS = 4096, TEXT_ALLOWANCE = 8 };
    const gc_input *input = pipeline->input;
    size_t others = 0, most_rows = SIZE_MAX;
    for (size_t k = 0; k < pipeline->companion_count; k++) {
        if (gc_input_is_carried_text(&pipeline->companions[k].input)) most_rows = MOST_TEXT_ROWS;
        others += gc_companion_row_size(&pipeline->companions[k]);
    }
    if (!others) return pipeline->chunk_size;
    if (!gc_input_is_text(input)) {
        const size_t size = gc_input_stored_size(input);
        return gc_max(gc_min(pipeline->chunk_size / (size + others), most_rows), 1) * size;
    }
    const size_t rows = gc_min(pipeline->chunk_size / others, most_rows) * TEXT_ALLOWANCE + 1;
    return gc_min(rows * input->layout.items, pipeline->chunk_size);
}

static bool claim(run *r, slot *s) {
    pthread_mutex_lock(&r->claim_lock);
    const bool has_more = !r->has_claimed_last && !r->turns.has_stopped;
    if (has_more) {
        s->number = r->claimed++;
        gc_chunk_claim(r->pipeline->input, &s->chunk, gc_pipeline_claim_size(r->pipeline));
        r->has_claimed_last = s->chunk.is_last;
    }
    pthread_mutex_unlock(&r->claim_lock);
    return has_more;
}

static gc_chunk *chunk_of(slot *s, size_t column) {
    return column ? &s->companions[column - 1] : &s->chunk;
}

static bool hand_on_last_element(gc_pipeline *pipeline, slot *s, gc_error *error) {
    s->previous.size = 0;
    if (!gc_buffer_append(&s->previous, pipeline->previous.data, pipeline->previous.size, error))
        return false;
    const size_t *sizes = pipeline->task->row_sizes;
    uint8_t *to = pipeline->previous.data;
    for (size_t k = 0; k < pipeline->task->column_count; k++)
        to = mempcpy(to, chunk_of(s, k)->elements + (s->chunk.count - 1) * sizes[k], sizes[k]);
    return true;
}

static void load_companions(const gc_pipeline *pipeline, slot *s) {
    for (size_t k = 0; k < pipeline->companion_count; k++) {
        if (!s->must_load[k]) continue;
        s->must_load[k] = false;
        gc_chunk *chunk = &s->companions[k];
        gc_companion_load(&pipeline->companions[k], chunk);
        if (chunk->error.code != GC_OK && chunk->count <= s->chunk.count)
            replace_error(&s->chunk, &chunk->error, chunk->count);
    }
}

// In order: gives the chunk its first index, its companions, and the element before it.
static void align(run *r, slot *s) {
    gc_pipeline *pipeline = r->pipeline;
    gc_chunk *chunk = &s->chunk;
    if (r->has_aligned_last) chunk->count = 0;
    s->first_index = pipeline->next_index;
    if (chunk->count >= pipeline->limit - s->first_index)
        end_array_after(s, pipeline->limit - s->first_index);

    gc_error error;
    error.code = GC_OK;
    for (size_t k = 0; k < pipeline->companion_count; k++) {
        s->must_load[k] = gc_companion_claim(&pipeline->companions[k], chunk->count, &s->companions[k]);
        if (s->must_load[k]) continue;
        const size_t given =
            gc_companion_take(&pipeline->companions[k], chunk->count, &s->companions[k], &error);
        if (error.code != GC_OK) replace_error(chunk, &error, given);
        error.code = GC_OK;
    }
    if (r->needs_previous) load_companions(pipeline, s);
    if (r->needs_previous && chunk->count && !hand_on_last_element(pipeline, s, &error))
        replace_error(chunk, &error, 0);
    pipeline->next_index += chunk->count;
    r->has_aligned_last |= chunk->is_last || chunk->error.code != GC_OK;
}

static const uint64_t *flags_of(const slot *s) {
    return GC_ITEMS(s->flags, const uint64_t);
}

static bool run_engine(worker *w, slot *s, size_t *kept, gc_error *error) {
    const gc_pipeline *pipeline = w->run->pipeline;
    const gc_task *task = pipeline->task;
    gc_output_buffer outputs[task->output_count + 1];
    for (size_t k = 0, destination = 0; k < task->output_count; k++, destination++) {
        while (destination < pipeline->destination_count &&
               gc_output_needs_flags(pipeline->destinations[destination].output))
            destination++;
        gc_buffer *result =
            destination < pipeline->destination_count ? &s->pieces[destination].packed : &s->flags;
        const size_t capacity = gc_output_most_items(task->outputs[k].kind, s->chunk.count);
        if (!gc_buffer_reset(result, capacity * gc_output_item_size(task, k), error)) return false;
        outputs[k] = (gc_output_buffer){result->data, capacity};
    }
    gc_column columns[task->column_count];
    for (size_t k = 0, at = 0; k < task->column_count; at += task->row_sizes[k++])
        columns[k] = (gc_column){chunk_of(s, k)->elements, (ptrdiff_t)task->row_sizes[k],
                                 s->previous.data ? s->previous.data + at : NULL};
    const gc_batch batch = {columns, outputs, s->chunk.count, s->first_index,
                            .has_previous = s->first_index > 0};
    if (!w->executor) w->executor = pipeline->backend->open_executor(pipeline->backend, task, error);
    return w->executor && w->executor->run(w->executor, &batch, kept, error);
}

static void select_and_pack(worker *w, slot *s) {
    gc_error error;
    error.code = GC_OK;
    s->kept = 0;
    if (s->chunk.count && !run_engine(w, s, &s->kept, &error)) replace_error(&s->chunk, &error, s->kept = 0);
}

// How many elements it takes to keep `wanted` of them.
static size_t elements_keeping(const uint64_t *flags, size_t wanted) {
    size_t count = 0;
    for (; gc_popcount(flags[count / 64]) < wanted; count += 64)
        wanted -= gc_popcount(flags[count / 64]);
    for (; wanted > 0; count++)
        wanted -= gc_flag(flags, count);
    return count;
}

static size_t kept_among(const uint64_t *flags, size_t count) {
    size_t kept = 0;
    for (size_t word = 0; word < gc_flag_words(count); word++)
        kept += gc_popcount(gc_flag_word(flags, word, count, false));
    return kept;
}

// In order: returns how many were kept before this chunk, and stops at max_count.
static uint64_t tally(run *r, slot *s) {
    const uint64_t before = r->kept_before, room = r->pipeline->max_count - before;

    if (s->kept >= room) {
        end_array_after(s, room ? elements_keeping(flags_of(s), room) : 0);
        s->kept = room;
    }
    r->kept_before += s->kept;
    return before;
}

static void continue_scans(const gc_pipeline *pipeline, slot *s, uint64_t kept_before) {
    for (size_t destination = 0; destination < pipeline->destination_count; destination++)
        for (size_t k = 0; pipeline->destinations[destination].spec.kind == GC_OUT_SCAN && k < s->chunk.count;
             k++)
            GC_ITEMS(s->pieces[destination].packed, uint64_t)[k] += kept_before;
}

static void encode(const gc_pipeline *pipeline, slot *s, const gc_destination *destination, piece *p) {
    const gc_output_spec spec = destination->spec;
    p->count = gc_output_items(spec.kind, s->chunk.count, s->kept);
    p->packed.size =
        gc_output_needs_flags(destination->output) ? 0 : p->count * gc_item_size(pipeline->task, spec);
    const gc_picked picked = {flags_of(s), .opposite = spec.kind == GC_OUT_REJECTS, p->count, s->first_index};
    gc_chunk *chunk = chunk_of(s, spec.column);
    chunk->count = s->chunk.count;
    if (spec.column) chunk->error.code = GC_OK;
    p->bytes = gc_output_encode(destination->output, chunk, picked, &p->packed, &p->encoded);
    if (spec.column && chunk->error.code != GC_OK) replace_error(&s->chunk, &chunk->error, chunk->count);
    gc_output_digest(destination->output, p->bytes->data, p->bytes->size ? p->count : 0, &p->digest);
}

// False if text that an output can't convert has cut the chunk short; all must then be encoded again.
static bool encode_outputs(const gc_pipeline *pipeline, slot *s) {
    const size_t count = s->chunk.count;
    for (size_t k = 0; k < pipeline->destination_count && s->chunk.count == count; k++)
        encode(pipeline, s, &pipeline->destinations[k], &s->pieces[k]);
    return s->chunk.count == count;
}

// False if the run stopped meanwhile.
static bool process(worker *w, slot *s) {
    run *r = w->run;
    const gc_pipeline *pipeline = r->pipeline;
    gc_chunk_load(pipeline->input, &s->chunk);
    if (gc_input_needs_cutting(pipeline->input)) {
        if (!gc_turns_await(&r->turns, &r->cut, s->number)) return false;
        gc_chunk_cut(pipeline->input, &s->chunk);
        gc_turns_advance(&r->turns, &r->cut);
    }
    gc_chunk_decode(pipeline->input, &s->chunk);
    if (r->needs_aligning) {
        if (!gc_turns_await(&r->turns, &r->aligned, s->number)) return false;
        align(r, s);
        gc_turns_advance(&r->turns, &r->aligned);
        load_companions(pipeline, s);
    }
    select_and_pack(w, s);
    if (r->needs_tally) {
        if (!gc_turns_await(&r->turns, &r->tallied, s->number)) return false;
        const uint64_t before = tally(r, s);
        gc_turns_advance(&r->turns, &r->tallied);
        continue_scans(pipeline, s, before);
    }
    while (!encode_outputs(pipeline, s))
        s->kept = kept_among(flags_of(s), s->chunk.count);
    return true;
}

void gc_pipeline_report_progress(const gc_pipeline *pipeline, const gc_totals *totals) {
    if (pipeline->on_progress) pipeline->on_progress(pipeline->context, totals);
}

static bool write_piece(run *r, const slot *s, size_t which) {
    gc_output *output = r->pipeline->destinations[which].output;
    const gc_buffer *bytes = s->pieces[which].bytes;
    if (bytes->size && output->sink->is_terminal) gc_pipeline_report_progress(r->pipeline, NULL);
    gc_output_merge(output, &s->pieces[which].digest);
    return gc_output_write(output, bytes->data, bytes->size, s->pieces[which].count, r->error);
}

static void cancel_unless_needed(const gc_pipeline *pipeline, const gc_input *input, bool has_failed) {
    if (has_failed || !pipeline->reads_on || !input->reader.source->compression)
        gc_reader_cancel(&input->reader);
}

// The elements before an error are written first, so that no chunk size changes the output.
static void write_slot(run *r, const slot *s) {
    gc_pipeline *pipeline = r->pipeline;
    bool ok = true;
    for (size_t which = 0; ok && which < pipeline->destination_count; which++)
        ok = write_piece(r, s, which);
    pipeline->totals.bytes += s->chunk.size;
    pipeline->totals.elements += s->chunk.count;
    pipeline->totals.kept += s->kept;
    gc_pipeline_report_progress(pipeline, &pipeline->totals);
    if (ok && gc_chunk_finish(pipeline->input, &s->chunk, r->error) && !s->chunk.is_last) return;

    gc_turns_stop(&r->turns);
    const bool has_failed = r->error->code != GC_OK;
    cancel_unless_needed(pipeline, pipeline->input, has_failed);
    // After a whole run the companions are read on, to check their lengths.
    for (size_t k = 0;
         k < pipeline->companion_count && (has_failed || pipeline->totals.kept == pipeline->max_count); k++)
        cancel_unless_needed(pipeline, &pipeline->companions[k].input, has_failed);
}

static void submit(run *r, slot *s) {
    const size_t ring_size = r->pipeline->threads * GC_SLOTS_PER_WORKER;
    s->free_at = s->number + 1;
    pthread_mutex_lock(&r->ring_lock);
    r->ring[s->number % ring_size] = s;
    while (!r->is_writing && !r->turns.has_stopped && r->ring[r->written % ring_size]) {
        const slot *due = r->ring[r->written % ring_size];
        r->ring[r->written % ring_size] = NULL;
        r->is_writing = true;
        pthread_mutex_unlock(&r->ring_lock);
        write_slot(r, due);
        gc_turns_advance(&r->turns, &r->written);
        pthread_mutex_lock(&r->ring_lock);
        r->is_writing = false;
    }
    pthread_mutex_unlock(&r->ring_lock);
}

// The first slot if it is free, since it is the one in cache; else whichever will be free first.
static slot *next_slot(worker *w) {
    slot *first = &w->slots[0], *second = &w->slots[1];
    slot *chosen = first->free_at <= gc_max(w->run->written, second->free_at) ? first : second;
    return gc_turns_await(&w->run->turns, &w->run->written, chosen->free_at) ? chosen : NULL;
}

// Help is asked for only once there is a second chunk, and not to wait on a slow pipe. Those who come do the
// share of those who don't.
static void call_workers(run *r) {
    for (size_t k = 1; k < r->pipeline->threads; k++)
        gc_pool_offer(r->pipeline->pool, &r->workers[k].work);
}

// Leaves the next chunk in the slot, ready to be written. False if there is none, or the run has stopped.
static bool fill(worker *w, slot *s) {
    run *r = w->run;
    gc_buffer *lent = gc_chunk_element_buffer(r->pipeline->input, &s->chunk);
    *lent = w->elements;
    const bool has_chunk = claim(r, s);
    if (has_chunk && !s->chunk.is_last && !s->chunk.has_paused && !r->has_called_workers &&
        !atomic_exchange(&r->has_called_workers, true))
        call_workers(r);
    const bool is_ready = has_chunk && process(w, s);
    w->elements = *lent;
    *lent = (gc_buffer){0};
    return is_ready;
}

static void work(void *self) {
    worker *w = self;
    for (slot *s; (s = next_slot(w)) && fill(w, s);)
        submit(w->run, s);
}

// A back end's own memory is needed only for what it reads and writes.
static void prepare_slot(const gc_pipeline *pipeline, slot *s, gc_error *error) {
    const gc_allocator *allocator = s->flags.allocator = pipeline->backend->allocator;
    s->companions = gc_allocate(pipeline->companion_count, sizeof *s->companions, error);
    s->must_load = s->companions ? gc_allocate(pipeline->companion_count, sizeof(bool), error) : NULL;
    s->pieces = s->must_load ? gc_allocate(pipeline->destination_count, sizeof *s->pieces, error) : NULL;
    for (size_t k = 0; s->pieces && k < pipeline->companion_count; k++)
        s->companions[k].storage.allocator = s->companions[k].decoded.allocator = allocator;
    for (size_t k = 0; s->pieces && k < pipeline->destination_count; k++)
        s->pieces[k].packed.allocator = allocator;
}

static void prepare_worker(run *r, worker *w) {
    w->run = r;
    w->work = (gc_work){.run = work, .context = w};
    w->elements.allocator = r->pipeline->backend->allocator;
    for (slot *s = w->slots; s < w->slots + GC_SLOTS_PER_WORKER; s++)
        prepare_slot(r->pipeline, s, r->error);
}

static void release_worker(worker *w) {
    const gc_pipeline *pipeline = w->run->pipeline;
    if (w->executor) w->executor->close(w->executor);
    gc_buffer_release(&w->elements);
    for (slot *s = w->slots; s < w->slots + GC_SLOTS_PER_WORKER; s++) {
        gc_chunk_release(pipeline->input, &s->chunk);
        for (size_t k = 0; s->pieces && k < pipeline->companion_count; k++)
            gc_chunk_release(&pipeline->companions[k].input, &s->companions[k]);
        for (size_t k = 0; s->pieces && k < pipeline->destination_count; k++) {
            gc_buffer_release(&s->pieces[k].packed);
            gc_buffer_release(&s->pieces[k].encoded);
        }
        gc_buffer_release(&s->previous);
        gc_buffer_release(&s->flags);
        free(s->companions);
        free(s->must_load);
        free(s->pieces);
    }
}

bool gc_depends_on_position(const gc_pipeline *pipeline) {
    return pipeline->companion_count || pipeline->writes_positions ||
           gc_task_has_output(pipeline->task, GC_OUT_INDEX) || pipeline->limit != GC_UNLIMITED ||
           gc_program_uses_position(&pipeline->task->program);
}

bool gc_pipeline_run(gc_pipeline *pipeline, gc_error *error) {
    run r = {.pipeline = pipeline,
             .needs_aligning = gc_depends_on_position(pipeline),
             .needs_tally =
                 gc_task_has_output(pipeline->task, GC_OUT_SCAN) || pipeline->max_count != GC_UNLIMITED,
             .needs_previous = gc_program_uses_previous(&pipeline->task->program),
             .workers = gc_allocate(pipeline->threads, sizeof(worker), error),
             .error = error,
             .claim_lock = GC_BRIEF_LOCK,
             .turns = {.lock = GC_BRIEF_LOCK},
             .ring_lock = GC_BRIEF_LOCK,
             .ring = gc_allocate(pipeline->threads * GC_SLOTS_PER_WORKER, sizeof(slot *), error)};
    if (r.workers && r.ring) {
        gc_pipeline_report_progress(pipeline, &pipeline->totals);
        for (size_t k = 0; k < pipeline->threads; k++)
            prepare_worker(&r, &r.workers[k]);
        if (error->code == GC_OK) work(&r.workers[0]);
        for (size_t k = 1; k < pipeline->threads; k++)
            gc_pool_withdraw(pipeline->pool, &r.workers[k].work);
        for (size_t k = 0; k < pipeline->threads; k++)
            release_worker(&r.workers[k]);
    }
    gc_pipeline_report_progress(pipeline, NULL);
    free(r.workers);
    free(r.ring);
    return error->code == GC_OK;
}
