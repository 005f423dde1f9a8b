// The kept elements of a chunk of text: copied as they were spelled, or converted to binary.
#include "formats/text/text.h"

#include "base/bits.h"

GC_INLINE uint8_t *copy_span(uint8_t *out, const uint8_t *text, size_t length, bool is_flat) {
    // A fixed size, running into the slack, is faster than the exact one.
    const size_t usual = is_flat ? 32 : 64;
    memcpy(out, text, usual);
    if (length > usual) memcpy(out, text, length);
    if (is_flat && length == 0) return mempcpy(out, "nan\n", 4);
    if (is_flat) out[length++] = '\n';
    return out + length;
}

void gc_text_copy_spans(const gc_chunk *chunk, const gc_span *spans, gc_picked picked, bool is_flat,
                        gc_buffer *encoded) {
    const uint8_t *text = chunk->bytes;
    uint8_t *out = encoded->data;
    for (size_t word = 0; word < gc_flag_words(chunk->count); word++, spans += 64)
        for (uint64_t left = gc_flag_word(picked.flags, word, chunk->count, picked.opposite); left;
             left &= left - 1) {
            const gc_span span = spans[gc_lowest_bit(left)];
            out = is_flat ? copy_span(out, text + span.start, span.length, true)
                          : copy_span(out, text + span.start, span.length, false);
        }
    if (out > encoded->data && !gc_is_line_end((char)out[-1])) *out++ = '\n';
    encoded->size = (size_t)(out - encoded->data);
}

// Parses every field of one element; returns NULL, or the place of an error.
static const char *convert_span(const gc_text *text, const char *start, size_t length, uint8_t *out,
                                gc_error *error) {
    gc_use use = {.field = text->written_as, .in_arithmetic = true};
    gc_cell cell = {start, length, false};
    if (text->dialect.is_flat) return gc_cell_parse(text, &use, cell, out, error) ? NULL : start;

    const size_t width = gc_text_width(text);
    const gc_row row = gc_split_row(&text->dialect, start, start + length, NULL, 0, NULL);
    if (row.filled > width || (text->may_be_ragged && gc_max(row.fields, 1) < width)) {
        gc_error_set(error, GC_BAD_DATA,
                     "the row has %zu field%s, but a binary table needs %zu in each; write it with --to text",
                     row.fields, row.fields == 1 ? "" : "s", width);
        return start;
    }
    gc_cursor cursor = {.dialect = &text->dialect, .at = start, .end = start + length};
    for (size_t column = 0; column < width; column++, out += gc_type_width(use.field.type)) {
        if (text->is_declared) use.field = gc_layout_item(&text->decoder.packed, column);
        if (!gc_next_cell(&cursor, &cell)) cell.length = 0;
        if (!gc_cell_parse(text, &use, cell, out, error)) return cell.text;
    }
    return NULL;
}

static const char *convert_spans(const gc_text *text, gc_chunk *chunk, const uint64_t *flags, bool opposite,
                                 gc_buffer *encoded, gc_error *error) {
    const size_t size = gc_element_size(&text->decoder.packed);
    for (size_t k = 0; k < chunk->count; k++) {
        if (gc_flag(flags, k) == opposite) continue;
        if (!gc_buffer_reserve(encoded, encoded->size + size, error)) return NULL;
        const gc_span span = GC_ITEMS(gc_text_state(chunk)->spans, const gc_span)[k];
        const char *error_at = convert_span(text, (const char *)chunk->bytes + span.start, span.length,
                                            encoded->data + encoded->size, error);
        if (error_at) {
            chunk->count = k;
            return error_at;
        }
        encoded->size += size;
    }
    return NULL;
}

void gc_text_encode(const gc_text *text, gc_chunk *chunk, gc_picked picked, bool as_text,
                    gc_buffer *encoded) {
    gc_error error;
    error.code = GC_OK;
    const char *error_at = NULL;
    if (!as_text)
        error_at = convert_spans(text, chunk, picked.flags, picked.opposite, encoded, &error);
    else if (gc_buffer_reserve(encoded, chunk->size + strlen("nan") * chunk->count + 1, &error))
        gc_text_copy_spans(chunk, GC_ITEMS(gc_text_state(chunk)->spans, const gc_span), picked,
                           text->dialect.is_flat, encoded);
    if (error.code != GC_OK) {
        chunk->error = error;
        chunk->error_at = error_at;
    }
}
