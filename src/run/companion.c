#include "run/companion.h"

#include "base/bits.h"

#include <inttypes.h>

enum { CHUNK_SIZE = 128 << 10 };

// False at the end, or on an error.
static bool has_elements(gc_companion *c, gc_error *error) {
    for (; c->used == c->chunk.count; c->used = 0) {
        if (!gc_chunk_finish(&c->input, &c->chunk, error) || c->chunk.is_last) return false;
        gc_chunk_read(&c->input, &c->chunk, CHUNK_SIZE);
    }
    return true;
}

uint64_t gc_companion_take(gc_companion *c, uint64_t count, gc_chunk *chunk, gc_error *error) {
    const size_t size = c->input.element_size;
    if (chunk && !gc_buffer_reset(&chunk->storage, count * size, error)) return 0;
    if (chunk) chunk->elements = chunk->storage.data;
    uint64_t given = 0;
    while (given < count && has_elements(c, error)) {
        const size_t step = gc_min(count - given, c->chunk.count - c->used);
        if (chunk) memcpy(chunk->elements + given * size, c->chunk.elements + c->used * size, step * size);
        c->used += step;
        given += step;
    }
    c->taken += given;
    if (given < count)
        gc_error_set(error, GC_BAD_DATA,
                     "%s: the %s has %" PRIu64 " %ss, but the input has at least %" PRIu64
                     " elements; give one %s for each, or use --limit",
                     gc_input_name(&c->input), c->noun, c->taken, c->unit, c->taken + count - given, c->unit);
    return given;
}

bool gc_companion_check_end(gc_companion *c, gc_error *error) {
    if (!has_elements(c, error)) return error->code == GC_OK;
    const gc_input *input = &c->input;
    const bool is_known = gc_input_is_packed(input) && gc_reader_is_seekable(&input->reader);
    const uint64_t count = c->taken + c->chunk.count - c->used +
                           (is_known ? gc_input_bytes_left(input) / input->element_size : 0);
    return gc_fail(error, GC_BAD_DATA,
                   "%s: the %s has %s%" PRIu64 " %ss, but the input has %" PRIu64
                   " elements; give one %s for each (with --rows, for each row)",
                   gc_input_name(input), c->noun, is_known || c->chunk.is_last ? "" : "at least ", count,
                   c->unit, c->taken, c->unit);
}

void gc_companion_close(gc_companion *c) {
    gc_chunk_release(&c->input, &c->chunk);
    gc_input_close(&c->input);
}
