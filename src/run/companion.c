#include "run/companion.h"

#include "base/bits.h"

#include <inttypes.h>

enum { CHUNK_SIZE = 128 << 10 };

bool gc_fail_unequal_rows(const gc_input *a, const char *a_qualifier, uint64_t a_count, const gc_input *b,
                          const char *b_qualifier, uint64_t b_count, gc_error *error) {
    const bool has_text = a->format->takes_text_options || b->format->takes_text_options;
    return gc_fail(error, GC_BAD_DATA,
                   "%s: it has %s%" PRIu64 " row%s, but %s has %s%" PRIu64
                   "; --together needs as many in each, "
                   "so %s, or use --limit",
                   gc_input_name(a), a_qualifier, a_count, a_count == 1 ? "" : "s", gc_input_name(b),
                   b_qualifier, b_count,
                   a->is_member ? "pick those that belong together with --member"
                   : has_text   ? "check for a header (--header, --no-header) and for blank lines"
                                : "check the files and their types");
}

// False at the end, or on an error.
static bool has_elements(gc_companion *c, gc_error *error) {
    for (; c->used == c->chunk.count; c->used = 0) {
        if (!gc_chunk_finish(&c->input, &c->chunk, error) || c->chunk.is_last) return false;
        gc_chunk_read(&c->input, &c->chunk, CHUNK_SIZE);
        if (c->chunk.count) c->row_size = c->chunk.size / c->chunk.count;
    }
    return true;
}

size_t gc_companion_row_size(const gc_companion *c) {
    const size_t seen = c->row_size;
    if (gc_input_is_carried_text(&c->input)) return c->input.element_size + (seen ? seen : CHUNK_SIZE);
    return c->input.element_size + (gc_input_is_computed(&c->input) ? gc_input_stored_size(&c->input) : 0);
}

// Computed elements are taken as they are stored, since that is what an output gets.
static size_t taken_size(const gc_input *input) {
    return gc_input_is_computed(input) ? gc_input_stored_size(input) : input->element_size;
}

static bool is_in_file(const gc_companion *c, uint64_t count) {
    const gc_input *input = &c->input;
    return count && !gc_input_is_text(input) && gc_reader_is_seekable(&input->reader) &&
           c->used == c->chunk.count && !c->chunk.is_last && c->chunk.error.code == GC_OK &&
           count <= gc_input_bytes_left(input) / taken_size(input) && count <= input->promised - c->taken;
}

bool gc_companion_claim(gc_companion *c, size_t count, gc_chunk *chunk) {
    if (!is_in_file(c, count)) return false;
    gc_chunk_claim(&c->input, chunk, count * taken_size(&c->input));
    c->taken += count;
    return true;
}

void gc_companion_load(const gc_companion *c, gc_chunk *chunk) {
    gc_chunk_load(&c->input, chunk);
    gc_chunk_decode(&c->input, chunk);
}

static bool append(const gc_companion *c, size_t count, gc_chunk *chunk, gc_error *error) {
    if (gc_input_is_carried_text(&c->input))
        return c->input.decoder->methods->append(&c->chunk, c->used, count, chunk, error);
    const size_t size = taken_size(&c->input);
    const uint8_t *from = gc_input_is_computed(&c->input) ? c->chunk.bytes : c->chunk.elements;
    memcpy(chunk->elements + chunk->count * size, from + c->used * size, count * size);
    return true;
}

static bool empty(const gc_companion *c, uint64_t room, gc_chunk *chunk, gc_error *error) {
    chunk->count = chunk->decoded.size = 0;
    chunk->error.code = GC_OK;
    if (!gc_buffer_reset(&chunk->storage,
                         gc_input_is_carried_text(&c->input) ? 0 : room * taken_size(&c->input), error))
        return false;
    chunk->elements = chunk->bytes = chunk->storage.data;
    return true;
}

static void fail_too_few(const gc_companion *c, uint64_t needed, gc_error *error) {
    if (c->first)
        gc_fail_unequal_rows(&c->input, "", c->taken, c->first, "at least ", needed, error);
    else
        gc_error_set(error, GC_BAD_DATA,
                     "%s: the mask has %" PRIu64 " flags, but the input has at least %" PRIu64
                     " elements; give one flag for each, or use --limit",
                     gc_input_name(&c->input), c->taken, needed);
}

uint64_t gc_companion_take(gc_companion *c, uint64_t count, gc_chunk *chunk, gc_error *error) {
    gc_input *input = &c->input;
    if (!chunk && is_in_file(c, count)) {
        gc_input_move(input, input->reader.position + count * taken_size(input), input->stop);
        c->taken += count;
        return count;
    }
    if (chunk && !empty(c, count, chunk, error)) return 0;
    uint64_t given = 0;
    while (given < count && has_elements(c, error)) {
        const size_t step = gc_min(count - given, c->chunk.count - c->used);
        if (chunk && !append(c, step, chunk, error)) break;
        c->used += step;
        given += step;
        if (chunk) chunk->count = given;
    }
    if (chunk && gc_input_is_computed(input)) {
        gc_computed_decode(&input->computed, input->element_size, chunk);
        if (chunk->error.code != GC_OK) return gc_error_pass_on(error, &chunk->error), 0;
    }
    c->taken += given;
    if (given < count) fail_too_few(c, c->taken + count - given, error);
    return given;
}

bool gc_companion_check_end(gc_companion *c, gc_error *error) {
    if (!has_elements(c, error)) return error->code == GC_OK;
    const gc_input *input = &c->input;
    const bool is_known = !gc_input_is_text(input) && gc_reader_is_seekable(&input->reader);
    const uint64_t count =
        c->taken + c->chunk.count - c->used + (is_known ? gc_input_bytes_left(input) / taken_size(input) : 0);
    const char *qualifier = is_known || c->chunk.is_last ? "" : "at least ";
    if (c->first) return gc_fail_unequal_rows(input, qualifier, count, c->first, "", c->taken, error);
    return gc_fail(error, GC_BAD_DATA,
                   "%s: the mask has %s%" PRIu64 " flags, but the input has %" PRIu64
                   " elements; give one flag for each (with --rows, for each row)",
                   gc_input_name(input), qualifier, count, c->taken);
}

void gc_companion_close(gc_companion *c) {
    gc_chunk_release(&c->input, &c->chunk);
    gc_input_close(&c->input);
}
