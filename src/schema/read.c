// Reading an open input, a chunk at a time.
#include "schema/input.h"

#include "base/bits.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

// Before its bytes a chunk has room for an ordinary carry.
static size_t headroom(const gc_input *input) {
    if (input->decoder) return 4096;
    return gc_input_needs_cutting(input) ? gc_round_up(gc_input_stored_size(input), 64) : 0;
}

void gc_chunk_claim(gc_input *input, gc_chunk *chunk, size_t size) {
    gc_reader *reader = &input->reader;
    const size_t unit = input->decoder ? 1 : gc_input_stored_size(input);
    size = gc_min(gc_max(size / unit, 1) * unit, gc_input_bytes_left(input));
    chunk->offset = reader->position;
    chunk->size = chunk->count = 0;
    chunk->error.code = GC_OK;
    chunk->error_at = NULL;
    chunk->has_paused = chunk->precedes_long_row = false;
    chunk->is_last = true;
    if (input->decoder && input->decoder->methods->chunk_state_size && !chunk->state) {
        chunk->state = gc_allocate(1, input->decoder->methods->chunk_state_size, &chunk->error);
        if (!chunk->state) return;
    }
    if (gc_reader_is_seekable(reader)) {
        chunk->size = size;
        gc_reader_seek(reader, reader->position + size);
    } else {
        if (!gc_buffer_reset(&chunk->storage, headroom(input) + size, &chunk->error)) return;
        chunk->bytes = chunk->storage.data + headroom(input);
        if (!gc_reader_read(reader, chunk->bytes, size, &chunk->size, &chunk->blocks, &chunk->error)) return;
        // Whole blocks seldom fill a chunk exactly.
        chunk->has_paused = chunk->size < (chunk->blocks.size ? size / 2 : size);
    }
    // The trailer gets an empty chunk of its own, so that the elements before it don't wait for it.
    const bool is_at_trailer = reader->position == input->end && reader->position != input->stop;
    if (is_at_trailer && chunk->size == 0)
        input->format->read_trailer(input, &chunk->error);
    else
        chunk->is_last =
            (gc_reader_is_exhausted(reader) && !is_at_trailer) || reader->position == input->stop;
}

void gc_chunk_load(const gc_input *input, gc_chunk *chunk) {
    if (chunk->error.code != GC_OK) return;
    if (!gc_reader_is_seekable(&input->reader)) {
        gc_reader_unpack(&input->reader, &chunk->blocks, &chunk->error);
        return;
    }
    if (!gc_buffer_reset(&chunk->storage, headroom(input) + chunk->size, &chunk->error)) return;
    chunk->bytes = chunk->storage.data + headroom(input);
    gc_reader_read_at(&input->reader, chunk->bytes, chunk->size, chunk->offset, &chunk->error);
}

bool gc_input_needs_cutting(const gc_input *input) {
    return input->decoder || !gc_reader_is_seekable(&input->reader);
}

static bool prepend(gc_chunk *chunk, const gc_buffer *carry, size_t room) {
    if (carry->size > room) {
        if (!gc_buffer_reserve(&chunk->storage, carry->size + room + chunk->size, &chunk->error))
            return false;
        chunk->bytes = memmove(chunk->storage.data + carry->size, chunk->storage.data + room, chunk->size);
    }
    chunk->bytes -= carry->size;
    chunk->offset -= carry->size;
    chunk->size += carry->size;
    if (carry->size) memcpy(chunk->bytes, carry->data, carry->size);
    return true;
}

static size_t whole_size(gc_input *input, gc_chunk *chunk) {
    if (input->decoder) return input->decoder->methods->cut(input->decoder, chunk);
    return chunk->is_last ? chunk->size : chunk->size - chunk->size % gc_input_stored_size(input);
}

void gc_chunk_cut(gc_input *input, gc_chunk *chunk) {
    gc_buffer *carry = &input->carry;
    if (chunk->error.code != GC_OK) return;

    // A long row is searched again only when it has doubled, which keeps the time linear.
    if (!chunk->is_last && !chunk->has_paused && carry->size + chunk->size < input->retry_size) {
        gc_buffer_append(carry, chunk->bytes, chunk->size, &chunk->error);
        chunk->size = 0;
        return;
    }
    if (!prepend(chunk, carry, headroom(input))) return;
    const size_t whole = whole_size(input, chunk);
    chunk->precedes_long_row = chunk->size - whole > GC_MAX_ROW;
    carry->size = 0;
    if (!chunk->precedes_long_row)
        gc_buffer_append(carry, chunk->bytes + whole, chunk->size - whole, &chunk->error);
    input->retry_size = input->decoder ? gc_min(2 * carry->size, GC_MAX_ROW + 1) : 0;
    chunk->size = whole;
}

static void find_records(const gc_input *input, gc_chunk *chunk) {
    const size_t size = gc_input_stored_size(input);
    const uint64_t first = (chunk->offset - input->start) / size, end = chunk->offset + chunk->size;
    const char *name = gc_reader_name(&input->reader);
    chunk->elements = chunk->bytes;
    chunk->count = gc_min(chunk->size / size, input->promised - gc_min(first, input->promised));
    const size_t extra = chunk->size - chunk->count * size;
    if (input->normalise) input->normalise(input, chunk);
    if (input->promised == GC_UNLIMITED) {
        if (extra && input->partial_element)
            gc_input_warn_of_partial_element(input);
        else if (extra)
            gc_error_set(&chunk->error, GC_BAD_DATA,
                         "%s: byte %" PRIu64 ": %zu byte%s left over after %" PRIu64
                         " elements of %zu bytes; check --type, or use --skip-bytes or --limit",
                         name, end - extra, extra, extra == 1 ? " is" : "s are", first + chunk->count, size);
    } else if (first + chunk->count < input->promised) {
        if (chunk->is_last && end < input->stop)
            (void)gc_input_fail_cut_short(input, first + chunk->count, &chunk->error);
    } else if (extra) {
        gc_error_set(&chunk->error, GC_BAD_DATA,
                     "%s: byte %" PRIu64
                     ": more bytes follow the array; to read the array alone add --limit %" PRIu64,
                     name, end - extra, input->promised);
    }
}

void gc_chunk_decode(const gc_input *input, gc_chunk *chunk) {
    if (chunk->error.code != GC_OK) return;
    if (input->decoder)
        input->decoder->methods->decode(input->decoder, chunk);
    else
        find_records(input, chunk);
    if (gc_input_is_computed(input)) gc_computed_decode(&input->computed, input->element_size, chunk);
}

void gc_chunk_read(gc_input *input, gc_chunk *chunk, size_t size) {
    gc_chunk_claim(input, chunk, size);
    gc_chunk_load(input, chunk);
    if (gc_input_needs_cutting(input)) gc_chunk_cut(input, chunk);
    gc_chunk_decode(input, chunk);
}

gc_buffer *gc_chunk_element_buffer(const gc_input *input, gc_chunk *chunk) {
    return gc_input_is_packed(input) ? &chunk->storage : &chunk->decoded;
}

bool gc_chunk_finish(gc_input *input, const gc_chunk *chunk, gc_error *error) {
    if (chunk->error.code != GC_OK && !chunk->error_at) return gc_error_pass_on(error, &chunk->error);
    gc_source *source = input->reader.source;
    if (!input->is_partial && chunk->offset + chunk->size == source->size && !gc_source_verify(source, error))
        return false;
    return !input->decoder || !chunk->state || input->decoder->methods->finish(input->decoder, chunk, error);
}

void gc_chunk_release(const gc_input *input, gc_chunk *chunk) {
    if (chunk->state) input->decoder->methods->release_chunk_state(chunk->state);
    free(chunk->state);
    gc_buffer_release(&chunk->storage);
    gc_buffer_release(&chunk->blocks.packed);
    gc_buffer_release(&chunk->decoded);
}
