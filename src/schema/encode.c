// Elements to the bytes of an output, where the two differ.
#include "schema/output.h"

#include "base/bits.h"
#include "base/number.h"
#include "schema/fields/gather.h"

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

static bool encode_as_text(const gc_output *output, const gc_buffer *packed, size_t count, gc_buffer *encoded,
                           gc_error *error) {
    const gc_layout *layout = output->layout;
    // A 0-d array's one element has no coordinates.
    if (output->projection && !layout->items) return gc_buffer_append(encoded, "\n", count > 0, error);
    const gc_field *fields = GC_ITEMS(layout->fields, const gc_field);
    const size_t field_count = GC_COUNT(layout->fields, gc_field), records = gc_max(layout->row, 1);
    for (size_t at = 0; at < packed->size && field_count;) {
        for (size_t record = 0; record < records; record++, at += layout->size)
            for (size_t k = 0; k < field_count; k++)
                if (!append_numbers(&fields[k], packed->data + at, output->separator, encoded, error))
                    return false;
        if (encoded->size) encoded->data[encoded->size - 1] = '\n';
    }
    return true;
}

// A decoder copies text as it was spelled.
static void take_from_decoder(const gc_output *output, gc_chunk *chunk, gc_picked picked,
                              gc_buffer *encoded) {
    const gc_decoder *decoder = output->input->decoder;
    const char separator = (char)(gc_output_is_text(output) ? output->separator : '\0');
    if (output->projection)
        decoder->methods->project(decoder, chunk, picked, output->projection, separator, encoded);
    else
        decoder->methods->encode(decoder, chunk, picked, separator, encoded);
}

gc_buffer *gc_output_encode_elements(const gc_output *output, gc_chunk *chunk, gc_picked picked,
                                     gc_buffer *packed, gc_buffer *encoded) {
    const gc_input *input = output->input;
    encoded->size = 0;
    if (output->has_values && input->decoder) {
        if (chunk->count) take_from_decoder(output, chunk, picked, encoded);
        return encoded;
    }
    gc_error error;
    error.code = GC_OK;
    const bool is_text = gc_output_is_text(output);
    if ((output->projection &&
         !gc_gather(&output->copies, chunk, input->element_size, picked, packed, &error)) ||
        (is_text && !encode_as_text(output, packed, picked.count, encoded, &error)))
        gc_chunk_fail(chunk, &error);
    return is_text ? encoded : packed;
}

const gc_buffer *gc_output_encode(const gc_output *output, gc_chunk *chunk, gc_picked picked,
                                  gc_buffer *packed, gc_buffer *encoded) {
    if (output->report) return output->report->encode(output, chunk, picked, packed, encoded);
    gc_buffer *elements = gc_output_encode_elements(output, chunk, picked, packed, encoded);
    const bool is_text = gc_output_is_text(output);
    if (is_text ? !output->naming.name : !gc_recoding_is_needed(&output->recoding)) return elements;
    gc_buffer *spare = elements == packed ? encoded : packed;
    gc_error error;
    error.code = GC_OK;
    spare->size = 0;
    if (!(is_text ? output->format->writer->add_name(output, elements, false, spare, &error)
                  : gc_recode(&output->recoding, elements, spare, &error)))
        gc_chunk_fail(chunk, &error);
    return spare;
}
