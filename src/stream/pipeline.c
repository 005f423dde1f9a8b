// Each worker takes a chunk all the way, so it stays in that core's cache. A finished chunk is left in a
// ring, and whoever finishes the next one due writes all that are ready. Each worker has two slots: that
// bounds memory, and lets it go on while a slower one holds up the writing.
#include "stream/pipeline.h"

#include "base/bits.h"
#include "base/host.h"
#include "base/number.h"
#include "engine/turns.h"
#include "pred/compile.h"

#include <stdlib.h>

enum { SLOTS_PER_WORKER = 2 };

typedef struct {
    gc_chunk chunk;
    uint64_t number;
    uint64_t free_at; // the count of written chunks from which it may be used again
    uint64_t first_index;
    gc_buffer mask, previous;
    gc_buffer results[GC_OUTPUT_KINDS]; // from the engine
    size_t kept;
    gc_buffer encoded[GC_OUTPUTS];
    struct {
        const gc_buffer *bytes;
        size_t count;
    } pieces[GC_OUTPUTS];
} slot;

typedef struct run run;

typedef struct {
    run *run;
    gc_work work;
    gc_executor *executor;
    gc_buffer elements; // lent to the slot in hand; one that waits to be written has no need of them
    slot slots[SLOTS_PER_WORKER];
} worker;

struct run {
    gc_pipeline *pipeline;
    bool needs_place, needs_tally, needs_previous;
    worker *workers;
    gc_error *error;

    pthread_mutex_t claim_lock;
    uint64_t claimed;
    bool has_claimed_last;

    gc_turns turns;
    gc_counter cut, placed, tallied, written;
    bool has_placed_last;
    uint64_t kept_before;

    pthread_mutex_t ring_lock;
    slot **ring;
    bool is_writing;
};

static void replace_error(gc_chunk *chunk, const gc_error *error, size_t elements_before) {
    chunk->error = *error;
    chunk->error_at = NULL;
    chunk->count = elements_before;
}

// Ends the array after `count` elements of this chunk. An error in what follows is dropped.
static void end_array_after(slot *s, size_t count) {
    replace_error(&s->chunk, &(gc_error){0}, count);
    s->chunk.is_last = true;
}

static bool claim(run *r, slot *s) {
    pthread_mutex_lock(&r->claim_lock);
    const bool has_more = !r->has_claimed_last && !r->turns.has_stopped;
    if (has_more) {
        s->number = r->claimed++;
        gc_chunk_claim(r->pipeline->input, &s->chunk, r->pipeline->chunk_size);
        r->has_claimed_last = s->chunk.is_last;
    }
    pthread_mutex_unlock(&r->claim_lock);
    return has_more;
}

// In order: gives the chunk its first index, its part of the mask, and the element before it.
static void place(run *r, slot *s) {
    gc_pipeline *pipeline = r->pipeline;
    gc_chunk *chunk = &s->chunk;
    if (r->has_placed_last) chunk->count = 0;
    s->first_index = pipeline->next_index;
    if (chunk->count >= pipeline->limit - s->first_index)
        end_array_after(s, pipeline->limit - s->first_index);

    gc_error error;
    error.code = GC_OK;
    if (pipeline->mask) {
        const bool has_room = gc_buffer_reset(&s->mask, chunk->count, &error);
        const size_t flags = has_room ? gc_mask_take(pipeline->mask, chunk->count, s->mask.data, &error) : 0;
        if (error.code != GC_OK) replace_error(chunk, &error, flags);
    }
    if (r->needs_previous && chunk->count) {
        const size_t size = pipeline->input->element_size;
        s->previous.size = 0;
        if (gc_buffer_append(&s->previous, pipeline->previous.data, size, &error))
            memcpy(pipeline->previous.data, chunk->elements + (chunk->count - 1) * size, size);
        else
            replace_error(chunk, &error, 0);
    }
    pipeline->next_index += chunk->count;
    r->has_placed_last |= chunk->is_last || chunk->error.code != GC_OK;
}

static const uint64_t *flags_of(const slot *s) {
    return GC_ITEMS(s->results[GC_OUT_FLAGS], const uint64_t);
}

// Sets each result's size for the chunk's count, of which `kept` are kept.
static void size_results(const gc_task *task, slot *s, size_t kept) {
    s->kept = kept;
    for (size_t k = 0; k < task->output_count; k++) {
        const gc_output_kind kind = task->outputs[k].kind;
        s->results[kind].size = gc_output_items(kind, s->chunk.count, kept) * gc_output_item_size(task, k);
    }
}

static bool run_engine(worker *w, slot *s, size_t *kept, gc_error *error) {
    const gc_pipeline *pipeline = w->run->pipeline;
    const gc_task *task = pipeline->task;
    gc_output_buffer outputs[GC_OUTPUT_KINDS];
    for (size_t k = 0; k < task->output_count; k++) {
        gc_buffer *result = &s->results[task->outputs[k].kind];
        const size_t capacity = gc_output_most_items(task->outputs[k].kind, s->chunk.count);
        if (!gc_buffer_reset(result, capacity * gc_output_item_size(task, k), error)) return false;
        outputs[k] = (gc_output_buffer){result->data, capacity};
    }
    const gc_column columns[] = {gc_chunk_column(pipeline->input, &s->chunk, s->previous.data),
                                 {s->mask.data, 1, NULL}};
    const gc_batch batch = {columns, outputs, s->chunk.count, s->first_index,
                            .has_previous = s->first_index > 0};
    if (!w->executor) w->executor = pipeline->backend->open_executor(pipeline->backend, task, error);
    return w->executor && w->executor->run(w->executor, &batch, kept, error);
}

static void select_and_pack(worker *w, slot *s) {
    gc_error error;
    error.code = GC_OK;
    size_t kept = 0;
    if (!run_engine(w, s, &kept, &error)) replace_error(&s->chunk, &error, kept = 0);
    size_results(w->run->pipeline->task, s, kept);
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
        size_results(r->pipeline->task, s, room);
    }
    r->kept_before += s->kept;
    return before;
}

static void encode(const gc_pipeline *pipeline, slot *s, size_t which) {
    const gc_output_kind kind = pipeline->kinds[which];
    s->pieces[which].count = gc_output_items(kind, s->chunk.count, s->kept);
    const gc_picked picked = {flags_of(s), .opposite = kind == GC_OUT_REJECTS, s->pieces[which].count,
                              s->first_index};
    s->pieces[which].bytes =
        gc_output_encode(pipeline->outputs[which], &s->chunk, picked, &s->results[kind], &s->encoded[which]);
}

// False if text that an output can't convert has cut the chunk short; all must then be encoded again.
static bool encode_outputs(const gc_pipeline *pipeline, slot *s) {
    const size_t count = s->chunk.count;
    for (size_t which = 0; which < GC_OUTPUTS && s->chunk.count == count; which++)
        if (pipeline->outputs[which]) encode(pipeline, s, which);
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
    if (r->needs_place) {
        if (!gc_turns_await(&r->turns, &r->placed, s->number)) return false;
        place(r, s);
        gc_turns_advance(&r->turns, &r->placed);
    }
    select_and_pack(w, s);
    if (r->needs_tally) {
        if (!gc_turns_await(&r->turns, &r->tallied, s->number)) return false;
        const uint64_t before = tally(r, s);
        gc_turns_advance(&r->turns, &r->tallied);
        const gc_buffer *scan = &s->results[GC_OUT_SCAN];
        for (size_t k = 0; k < GC_COUNT(*scan, uint64_t); k++)
            GC_ITEMS(*scan, uint64_t)[k] += before;
    }
    while (!encode_outputs(pipeline, s))
        size_results(pipeline->task, s, kept_among(flags_of(s), s->chunk.count));
    return true;
}

void gc_pipeline_report_progress(const gc_pipeline *pipeline, const gc_totals *totals) {
    if (pipeline->on_progress) pipeline->on_progress(pipeline->context, totals);
}

static bool write_piece(run *r, const slot *s, size_t which) {
    gc_output *output = r->pipeline->outputs[which];
    const gc_buffer *bytes = s->pieces[which].bytes;
    if (bytes->size && output->sink->is_terminal) gc_pipeline_report_progress(r->pipeline, NULL);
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
    for (size_t which = 0; ok && which < GC_OUTPUTS; which++)
        if (pipeline->outputs[which]) ok = write_piece(r, s, which);
    pipeline->totals.bytes += s->chunk.size;
    pipeline->totals.elements += s->chunk.count;
    pipeline->totals.kept += s->kept;
    gc_pipeline_report_progress(pipeline, &pipeline->totals);
    if (ok && gc_chunk_finish(pipeline->input, &s->chunk, r->error) && !s->chunk.is_last) return;

    gc_turns_stop(&r->turns);
    const bool has_failed = r->error->code != GC_OK;
    cancel_unless_needed(pipeline, pipeline->input, has_failed);
    // After a whole run the mask is read on, to check its length.
    if (pipeline->mask && (has_failed || pipeline->totals.kept == pipeline->max_count))
        cancel_unless_needed(pipeline, &pipeline->mask->input, has_failed);
}

static void submit(run *r, slot *s) {
    const size_t ring_size = r->pipeline->threads * SLOTS_PER_WORKER;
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

// Help is asked for only once there is a second chunk. Those who come do the share of those who don't.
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
    if (has_chunk && s->number == 0 && !s->chunk.is_last) call_workers(r);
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
static void prepare_worker(run *r, worker *w) {
    const gc_allocator *allocator = r->pipeline->backend->allocator;
    w->run = r;
    w->work = (gc_work){.run = work, .context = w};
    w->elements.allocator = allocator;
    for (slot *s = w->slots; s < w->slots + SLOTS_PER_WORKER; s++) {
        s->mask.allocator = allocator;
        for (size_t kind = 0; kind < GC_OUTPUT_KINDS; kind++)
            s->results[kind].allocator = allocator;
    }
}

static void release_worker(worker *w) {
    if (w->executor) w->executor->close(w->executor);
    gc_buffer_release(&w->elements);
    for (slot *s = w->slots; s < w->slots + SLOTS_PER_WORKER; s++) {
        gc_chunk_release(w->run->pipeline->input, &s->chunk);
        for (size_t kind = 0; kind < GC_OUTPUT_KINDS; kind++)
            gc_buffer_release(&s->results[kind]);
        gc_buffer_release(&s->previous);
        gc_buffer_release(&s->mask);
        for (size_t which = 0; which < GC_OUTPUTS; which++)
            gc_buffer_release(&s->encoded[which]);
    }
}

bool gc_depends_on_place(const gc_pipeline *pipeline) {
    return pipeline->mask || pipeline->writes_positions || gc_task_has_output(pipeline->task, GC_OUT_INDEX) ||
           pipeline->limit != GC_UNLIMITED || gc_program_uses_position(&pipeline->task->program);
}

// Generous, except for rows that are longer than a chunk.
static uint64_t bytes_per_slot(const gc_pipeline *pipeline) {
    const gc_input *input = pipeline->input;
    const bool is_packed = gc_input_is_packed(input);
    const uint64_t bytes = gc_max(pipeline->chunk_size, input->element_size);
    // As text, a value takes two bytes at least, and gets a record and a span.
    const uint64_t elements =
        bytes / (is_packed ? input->element_size : 2 * gc_max(input->element_size / 16, 1));
    uint64_t per_element = is_packed ? 1 : 1 + input->element_size + sizeof(uint64_t);
    for (size_t k = 0; k < pipeline->task->output_count; k++)
        per_element += gc_output_item_size(pipeline->task, k);
    for (size_t which = 0; which < GC_OUTPUTS; which++) {
        const gc_output *output = pipeline->outputs[which];
        if (!output) continue;
        if (gc_output_needs_flags(output))
            per_element += output->projection ? output->layout->size : sizeof(double);
        if (gc_output_is_text(output) && (is_packed || !output->has_values))
            per_element += gc_element_items(output->layout) * GC_MAX_FORMATTED;
    }
    return 2 * bytes + elements * per_element;
}

size_t gc_pipeline_affordable_threads(const gc_pipeline *pipeline) {
    if (pipeline->threads == 1) return 1;
    // Half is left for buffers that are growing, and for long rows.
    const uint64_t per_worker = GC_STACK_SIZE + sizeof(worker) + SLOTS_PER_WORKER * bytes_per_slot(pipeline);
    return gc_max(gc_min(pipeline->threads, gc_host_free_address_space() / 2 / per_worker), 1);
}

bool gc_pipeline_run(gc_pipeline *pipeline, gc_error *error) {
    run r = {.pipeline = pipeline,
             .needs_place = gc_depends_on_place(pipeline),
             .needs_tally =
                 gc_task_has_output(pipeline->task, GC_OUT_SCAN) || pipeline->max_count != GC_UNLIMITED,
             .needs_previous = gc_program_uses_previous(&pipeline->task->program),
             .workers = gc_allocate(pipeline->threads, sizeof(worker), error),
             .error = error,
             .claim_lock = GC_BRIEF_LOCK,
             .turns = {.lock = GC_BRIEF_LOCK},
             .ring_lock = GC_BRIEF_LOCK,
             .ring = gc_allocate(pipeline->threads * SLOTS_PER_WORKER, sizeof(slot *), error)};
    if (r.workers && r.ring) {
        gc_pipeline_report_progress(pipeline, &pipeline->totals);
        for (size_t k = 0; k < pipeline->threads; k++)
            prepare_worker(&r, &r.workers[k]);
        work(&r.workers[0]);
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
