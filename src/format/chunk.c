// Reading an open input, a chunk at a time.
#include "format/input.h"

#include "base/bits.h"

#include <inttypes.h>

static bool is_text(const gc_input *input) {
    return input->format == GC_FORMAT_TEXT;
}

// Before its bytes a chunk has room for an ordinary carry, and for the element before that.
static size_t headroom(const gc_input *input) {
    return is_text(input) ? 4096
                          : gc_round_up(input->element_size * (gc_input_needs_cutting(input) ? 2 : 1), 64);
}

uint64_t gc_input_bytes_left(const gc_input *input) {
    const uint64_t end = gc_min(input->stop, input->source.size);
    return end == GC_UNLIMITED ? end : end - input->source.position;
}

void gc_chunk_claim(gc_input *input, gc_chunk *chunk, size_t size) {
    gc_reader *source = &input->source;
    const size_t unit = is_text(input) ? 1 : input->element_size;
    size = gc_min(gc_max(size / unit, 1) * unit, gc_input_bytes_left(input));
    chunk->offset = source->position;
    chunk->size = chunk->count = chunk->lines = 0;
    chunk->error.status = GC_OK;
    chunk->error_at = NULL;
    chunk->has_paused = chunk->precedes_long_row = false;
    chunk->is_last = true;
    if (source->is_seekable) {
        chunk->size = size;
        gc_reader_seek(source, source->position + size);
    } else {
        if (!gc_buffer_reset(&chunk->storage, headroom(input) + size, &chunk->error)) return;
        chunk->bytes = chunk->storage.data + headroom(input);
        if (!gc_reader_read(source, chunk->bytes, size, &chunk->size, &chunk->error)) return;
        chunk->has_paused = chunk->size < size;
    }
    chunk->is_last = gc_reader_is_exhausted(source) || source->position == input->stop;
}

void gc_chunk_load(const gc_input *input, gc_chunk *chunk) {
    if (!input->source.is_seekable ||
        !gc_buffer_reset(&chunk->storage, headroom(input) + chunk->size, &chunk->error))
        return;
    chunk->bytes = chunk->storage.data + headroom(input);
    if (!input->fortran.map) {
        gc_reader_read_at(&input->source, chunk->bytes, chunk->size, chunk->offset, &chunk->error);
        return;
    }
    const size_t record = input->layout.size;
    const uint64_t total = gc_npy_count(&input->npy, 0),
                   first = gc_min((chunk->offset - input->start) / record, total);
    gc_gather_fortran(&input->fortran, first, gc_min(chunk->size / record, total - first), chunk->bytes);
}

bool gc_input_needs_cutting(const gc_input *input) {
    return is_text(input) || !input->source.is_seekable;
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
    if (!is_text(input)) return chunk->size - chunk->size % input->element_size;
    chunk->bytes[chunk->size] = '\n';
    const char *text = (const char *)chunk->bytes;
    const size_t size = gc_text_cut(&input->text, text, text + chunk->size, &input->is_mid_line);
    chunk->precedes_long_row = chunk->size - size > GC_MAX_ROW;
    return size;
}

void gc_chunk_cut(gc_input *input, gc_chunk *chunk) {
    gc_buffer *carry = &input->carry;
    if (chunk->error.status != GC_OK) return;
    chunk->starts_mid_line = input->is_mid_line;
    // A long row is searched again only when it has doubled, which keeps the time linear.
    if (!chunk->is_last && !chunk->has_paused && carry->size + chunk->size < input->retry_size) {
        gc_buffer_append(carry, chunk->bytes, chunk->size, &chunk->error);
        chunk->size = 0;
        return;
    }
    if (!prepend(chunk, carry, headroom(input))) return;
    const size_t whole = chunk->is_last ? chunk->size : whole_size(input, chunk);
    carry->size = 0;
    if (!chunk->precedes_long_row)
        gc_buffer_append(carry, chunk->bytes + whole, chunk->size - whole, &chunk->error);
    input->retry_size = is_text(input) ? gc_min(2 * carry->size, GC_MAX_ROW + 1) : 0;
    chunk->size = whole;
}

static void decode_binary(const gc_input *input, gc_chunk *chunk) {
    const size_t size = input->element_size;
    const uint64_t first = (chunk->offset - input->start) / size, end = chunk->offset + chunk->size;
    const char *name = input->source.name.text;
    chunk->elements = chunk->bytes;
    chunk->count = gc_min(chunk->size / size, input->promised - gc_min(first, input->promised));
    const size_t extra = chunk->size - chunk->count * size;
    if (input->format == GC_FORMAT_RAW) {
        if (extra)
            gc_set_error(&chunk->error, GC_FAILED,
                         "%s: byte %" PRIu64 ": %zu byte%s left over after %" PRIu64
                         " elements of %zu bytes; check --type, or use --skip-bytes or --limit",
                         name, end - extra, extra, extra == 1 ? " is" : "s are", first + chunk->count, size);
    } else if (first + chunk->count < input->promised) {
        if (chunk->is_last && end < input->stop)
            (void)gc_fail_cut_short(input, first + chunk->count, &chunk->error);
    } else if (extra) {
        gc_set_error(&chunk->error, GC_FAILED,
                     "%s: byte %" PRIu64
                     ": more bytes follow the array; to read the array alone add --limit %" PRIu64,
                     name, end - extra, input->promised);
    }
}

static void decode_text(const gc_input *input, gc_chunk *chunk) {
    chunk->bytes[chunk->size] = '\n';
    gc_text_parse(&input->text, chunk);
    if (chunk->precedes_long_row && chunk->error.status == GC_OK) {
        gc_set_error(&chunk->error, GC_FAILED, GC_LONG_ROW);
        chunk->error_at = (const char *)chunk->bytes + chunk->size;
    }
}

void gc_chunk_decode(const gc_input *input, gc_chunk *chunk) {
    if (chunk->error.status != GC_OK) return;
    (is_text(input) ? decode_text : decode_binary)(input, chunk);
}

void gc_chunk_read(gc_input *input, gc_chunk *chunk, size_t size) {
    gc_chunk_claim(input, chunk, size);
    gc_chunk_load(input, chunk);
    if (gc_input_needs_cutting(input)) gc_chunk_cut(input, chunk);
    gc_chunk_decode(input, chunk);
}

static bool add_uncounted_lines(const gc_input *input, uint64_t *lines, gc_error *error) {
    char text[16384], last = '\0';
    for (uint64_t offset = input->start; offset < input->uncounted_end; offset += sizeof text) {
        const size_t size = gc_min(sizeof text, input->uncounted_end - offset);
        if (!gc_reader_read_at(&input->source, (uint8_t *)text, size, offset, error)) return false;
        *lines += gc_count_lines(text, text + size) - (last == '\r' && text[0] == '\n');
        last = text[size - 1];
    }
    return true;
}

bool gc_chunk_finish(gc_input *input, const gc_chunk *chunk, gc_error *error) {
    if (chunk->error.status == GC_OK) {
        input->lines += chunk->lines;
        return true;
    }
    if (!chunk->error_at) return gc_fail(error, "%s", chunk->error.message);
    uint64_t line = input->lines + gc_count_lines((const char *)chunk->bytes, chunk->error_at) + 1;
    return add_uncounted_lines(input, &line, error) &&
           gc_fail(error, "%s:%" PRIu64 ": %s", input->source.name.text, line, chunk->error.message);
}
