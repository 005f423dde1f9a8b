// Elements to the bytes of an output, where the two differ.
#include "format/output.h"

#include "base/bits.h"
#include "base/number.h"

static bool append_numbers(const gc_field *field, const uint8_t *record, char separator, gc_buffer *encoded,
                           gc_error *error) {
    const size_t width = gc_type_width(field->type);
    for (size_t item = 0; item < field->items; item++) {
        // The buffer's slack has room for one number.
        if (encoded->size >= encoded->capacity && !gc_buffer_reserve(encoded, encoded->size + 4096, error))
            return false;
        const uint64_t bits = gc_load_bits(record + field->offset + item * width, width, field->big_endian);
        char *end = gc_number_format((char *)encoded->data + encoded->size, field->type, bits);
        *end++ = separator;
        encoded->size = (size_t)(end - (char *)encoded->data);
    }
    return true;
}

bool gc_encode_as_text(const gc_output *output, const uint8_t *packed, size_t count, gc_buffer *encoded,
                       gc_error *error) {
    const gc_layout *layout = &output->input->layout;
    const gc_field number = {.type = output->number_type, .items = 1};
    const gc_field *fields = output->has_values ? GC_ITEMS(layout->fields, const gc_field) : &number;
    const size_t field_count = output->has_values ? GC_COUNT(layout->fields, gc_field) : 1;
    const size_t records = output->has_values ? gc_max(layout->row, 1) : 1;
    const size_t record_size = output->has_values ? layout->size : gc_type_width(number.type);
    encoded->size = 0;
    for (size_t element = 0; element < count && field_count; element++) {
        for (size_t record = 0; record < records; record++, packed += record_size)
            for (size_t k = 0; k < field_count; k++)
                if (!append_numbers(&fields[k], packed, output->separator, encoded, error)) return false;
        encoded->data[encoded->size - 1] = '\n';
    }
    return true;
}

GC_INLINE uint8_t *copy_span(uint8_t *out, const uint8_t *text, size_t length, bool is_flat) {
    // A fixed size, running into the slack, is faster than the exact one.
    const size_t usual = is_flat ? 32 : 64;
    memcpy(out, text, usual);
    if (length > usual) memcpy(out, text, length);
    if (is_flat && length == 0) return mempcpy(out, "nan\n", 4);
    if (is_flat) out[length++] = '\n';
    return out + length;
}

static void copy_spans(const gc_chunk *chunk, const uint64_t *flags, bool opposite, bool is_flat,
                       gc_buffer *encoded) {
    const gc_span *spans = GC_ITEMS(chunk->spans, const gc_span);
    const uint8_t *text = chunk->bytes;
    uint8_t *out = encoded->data;
    for (size_t word = 0; word < gc_flag_words(chunk->count); word++, spans += 64)
        for (uint64_t left = gc_flag_word(flags, word, chunk->count, opposite); left; left &= left - 1) {
            const gc_span span = spans[gc_lowest_bit(left)];
            out = is_flat ? copy_span(out, text + span.start, span.length, true)
                          : copy_span(out, text + span.start, span.length, false);
        }
    if (out > encoded->data && !gc_is_line_end((char)out[-1])) *out++ = '\n';
    encoded->size = (size_t)(out - encoded->data);
}

// Parses every field of one element; returns NULL, or the place of an error.
static const char *convert_span(const gc_input *input, const char *start, size_t length, uint8_t *out,
                                gc_error *error) {
    const gc_text *text = &input->text;
    const gc_use use = {.field = input->written_as, .in_arithmetic = true};
    gc_cell cell = {start, length, false};
    if (text->dialect.is_flat) return gc_cell_parse(text, &use, cell, out, error) ? NULL : start;

    const size_t width = gc_text_width(text);
    const gc_row row = gc_split_row(&text->dialect, start, start + length, NULL, 0, NULL);
    if (row.filled > width || (text->may_be_ragged && row.fields < width)) {
        gc_set_error(error, GC_FAILED,
                     "the row has %zu field%s, but a binary table needs %zu in each; write it with --to text",
                     row.fields, row.fields == 1 ? "" : "s", width);
        return start;
    }
    gc_cursor cursor = {.dialect = &text->dialect, .at = start, .end = start + length};
    for (size_t column = 0; column < width; column++, out += gc_type_width(use.field.type)) {
        if (!gc_next_cell(&cursor, &cell)) cell.length = 0;
        if (!gc_cell_parse(text, &use, cell, out, error)) return cell.text;
    }
    return NULL;
}

static const char *convert_spans(const gc_input *input, gc_chunk *chunk, const uint64_t *flags, bool opposite,
                                 gc_buffer *encoded, gc_error *error) {
    const size_t size = gc_text_width(&input->text) * gc_type_width(input->written_as.type);
    for (size_t k = 0; k < chunk->count; k++) {
        if (gc_flag(flags, k) == opposite) continue;
        if (!gc_buffer_reserve(encoded, encoded->size + size, error)) return NULL;
        const gc_span span = GC_ITEMS(chunk->spans, const gc_span)[k];
        const char *error_at = convert_span(input, (const char *)chunk->bytes + span.start, span.length,
                                            encoded->data + encoded->size, error);
        if (error_at) {
            chunk->count = k;
            return error_at;
        }
        encoded->size += size;
    }
    return NULL;
}

void gc_encode_spans(const gc_output *output, gc_chunk *chunk, const uint64_t *flags, bool opposite,
                     gc_buffer *encoded) {
    gc_error error = {0};
    const char *error_at = NULL;
    encoded->size = 0;
    if (output->format != GC_FORMAT_TEXT)
        error_at = convert_spans(output->input, chunk, flags, opposite, encoded, &error);
    else if (gc_buffer_reserve(encoded, chunk->size + strlen("nan") * chunk->count + 1, &error))
        copy_spans(chunk, flags, opposite, output->input->text.dialect.is_flat, encoded);
    if (error.status != GC_OK) {
        chunk->error = error;
        chunk->error_at = error_at;
    }
}
