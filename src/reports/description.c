#include "reports/description.h"

#include "base/bits.h"
#include "base/number.h"
#include "formats/text/text.h"
#include "schema/detect/sniff.h"

#include <ctype.h>
#include <stdlib.h>

enum { HEAD_SIZE = 64 << 10, LONGEST_SAMPLE = 2000, FIRST_BYTES = 16 };

// NULL if there are enough.
static gc_buffer *next_sample(gc_samples *samples) {
    samples->has_more = samples->count == GC_MOST_SAMPLES;
    return samples->has_more ? NULL : &samples->texts[samples->count++];
}

static bool trim(gc_buffer *text, gc_error *error) {
    while (text->size && gc_is_line_end((char)text->data[text->size - 1]))
        text->size--;
    if (text->size <= LONGEST_SAMPLE) return true;
    text->size = LONGEST_SAMPLE;
    return gc_buffer_printf(text, error, "...");
}

// --- Elements ---

// `computed` is NULL if the element is packed.
static bool spell_record(const gc_layout *layout, const gc_computed *computed, const uint8_t *element,
                         gc_buffer *text, gc_error *error) {
    bool ok = true;
    for (size_t k = 0; ok && k < gc_element_items(layout) && text->size <= LONGEST_SAMPLE; k++) {
        const gc_field item = gc_layout_item(layout, k);
        char number[GC_MAX_FORMATTED + 1] = "?";
        if (item.type != GC_OPAQUE)
            *gc_number_format(number, item.type,
                              computed ? gc_computed_item(computed, k, element)
                                       : gc_load_bits(element + item.offset, gc_type_width(item.type),
                                                      item.big_endian)) = '\0';
        ok = gc_buffer_printf(text, error, "%s%s", k ? " " : "", number);
    }
    return ok;
}

static bool spell_decoded(const gc_decoder *decoder, gc_chunk *chunk, size_t number, gc_buffer *text,
                          gc_error *error) {
    uint64_t *flags = gc_allocate(gc_flag_words(chunk->count), sizeof *flags, error);
    if (!flags) return false;
    flags[number / 64] = (uint64_t)1 << number % 64;
    decoder->methods->encode(decoder, chunk, (gc_picked){flags, .count = 1}, ' ', text);
    free(flags);
    return text->size || gc_error_pass_on(error, &chunk->error);
}

static bool sample_chunk(const gc_input *input, gc_chunk *chunk, gc_samples *samples, gc_error *error) {
    gc_buffer *text;
    for (size_t k = 0; k < chunk->count && (text = next_sample(samples)); k++) {
        const bool is_spelled =
            input->decoder
                ? spell_decoded(input->decoder, chunk, k, text, error)
                : spell_record(&input->layout, gc_input_is_computed(input) ? &input->computed : NULL,
                               chunk->bytes + k * gc_input_stored_size(input), text, error);
        if (!is_spelled || !trim(text, error)) return false;
    }
    return true;
}

// What follows the samples is not checked.
static bool sample_elements(gc_input *input, gc_samples *samples, gc_error *error) {
    gc_chunk chunk = {0};
    bool ok = gc_input_bind(input, NULL, 0, NULL, error);
    while (ok && !chunk.is_last && !samples->has_more) {
        gc_chunk_read(input, &chunk, HEAD_SIZE);
        ok = sample_chunk(input, &chunk, samples, error) &&
             (samples->has_more || gc_chunk_finish(input, &chunk, error));
    }
    gc_chunk_release(input, &chunk);
    return ok;
}

// The size of a binary file tells its count of elements, or that the header is wrong about it.
static bool count_elements(const gc_input *input, uint64_t *count, gc_error *error) {
    const uint64_t bytes = gc_input_bytes_left(input);
    *count = input->promised;
    if (gc_input_is_text(input) || !gc_reader_is_seekable(&input->reader)) return true;
    const uint64_t found = bytes / gc_input_stored_size(input);
    if (*count != GC_UNLIMITED) return found >= *count || gc_input_fail_cut_short(input, found, error);
    *count = found;
    return bytes % input->element_size == 0 || input->partial_element ||
           gc_fail(error, GC_BAD_DATA,
                   "%s: the size is no multiple of an element's %zu bytes; check --type, or use --skip-bytes "
                   "or --limit",
                   gc_input_name(input), input->element_size);
}

static bool describe_elements(gc_description *d, const gc_input_options *options, gc_error *error) {
    gc_input *input = &d->input;
    if (!gc_input_open(input, options, &(gc_references){0}, error) ||
        !count_elements(input, &d->count, error) || !sample_elements(input, &d->samples, error))
        return false;
    if (!d->samples.has_more) d->count = d->samples.count;
    d->layout = &input->layout;
    if (input->format == &gc_text_format && ((const gc_text *)input->decoder)->is_vcf &&
        !gc_buffer_printf(&d->details, error, "VCF, "))
        return false;
    return !input->format->describe || input->format->describe(input, &d->details, error);
}

// --- Inputs that have no header of their own ---

static bool sample_lines(const char *at, const char *end, gc_samples *samples, gc_error *error) {
    for (gc_buffer *text; at < end && (text = next_sample(samples)); at = gc_next_line(at, end))
        if (!gc_buffer_append(text, at, (size_t)(gc_next_line(at, end) - at), error) || !trim(text, error))
            return false;
    return true;
}

static bool try_type(gc_reading *reading, const gc_buffer *head, gc_error *error) {
    gc_layout layout = {0};
    bool ok = gc_layout_parse(reading->type, &layout, error);
    gc_buffer *text;
    for (size_t at = 0; ok && at + layout.size <= head->size && (text = next_sample(&reading->samples));
         at += layout.size)
        ok = spell_record(&layout, NULL, head->data + at, text, error);
    gc_layout_release(&layout);
    return ok;
}

static bool try_types(gc_description *d, const gc_buffer *head, gc_error *error) {
    static const char *const types[GC_READINGS] = {"u8",  "i16", "i32",   "i64",   "f16",   "bf16",
                                                   "f32", "f64", "i16be", "i32be", "f32be", "f64be"};
    bool ok = true;
    for (size_t k = 0; ok && k < gc_min(head->size, FIRST_BYTES); k++)
        ok = gc_buffer_printf(&d->first_bytes, error, "%s%02x", k ? " " : "", head->data[k]);
    for (size_t k = 0; ok && k < GC_READINGS; k++) {
        d->readings[k].type = types[k];
        ok = try_type(&d->readings[k], head, error);
    }
    return ok;
}

// An object opens with a name. In JSON Lines it closes on its first line.
static const char *name_json(const char *start, const char *end) {
    if (*start != '{') return NULL;
    const char *name = start + 1, *last = gc_next_line(start, end);
    while (name < end && isspace((uint8_t)*name))
        name++;
    while (isspace((uint8_t)last[-1]))
        last--;
    return *name != '"' ? NULL : last[-1] == '}' ? "JSON Lines" : "JSON";
}

// The head has a line feed after its end.
static bool describe_headless(gc_description *d, gc_input_options options, const gc_buffer *head,
                              gc_error *error) {
    const char *start = (const char *)head->data, *end = start + head->size;
    const bool is_text = options.container->format == &gc_text_format;
    const bool looks_binary = gc_is_binary(start, gc_min(head->size, GC_SNIFFED_BYTES));
    // Lines are shown as rows, so that their columns can be seen. A lone line may be endless.
    options.rows |= is_text && gc_next_line(start, end) < end;
    options.text.seeks_names = true;
    const char *json = options.format ? NULL : name_json(start, end);
    if (json) {
        gc_error_set(
            &d->note, GC_BAD_DATA,
            "this looks like %s, which can't be read; make rows of it, as with jq -r '[.a, .b] | @csv'",
            json);
    } else if (describe_elements(d, &options, &d->note)) {
        if (!is_text || !looks_binary || options.format || options.text.delimiter) return true;
        gc_error_set(&d->note, GC_BAD_DATA,
                     "this looks like binary, not text; give its element type, as in --from raw --type f32, "
                     "or add --from text if it is text");
    }
    if (d->note.code != GC_BAD_DATA && d->note.code != GC_BAD_REQUEST)
        return gc_error_pass_on(error, &d->note);
    d->layout = NULL;
    d->count = GC_UNLIMITED;
    d->is_unknown = looks_binary;
    d->details.size = 0;
    for (; d->samples.count; d->samples.count--)
        d->samples.texts[d->samples.count - 1].size = 0;
    d->samples.has_more = false;
    return d->is_unknown ? try_types(d, head, error) : sample_lines(start, end, &d->samples, error);
}

bool gc_describe(gc_description *description, const gc_input_options *options, gc_error *error) {
    *description = (gc_description){.count = GC_UNLIMITED};
    const gc_format *format = options->container->format;
    if (format != &gc_text_format && format != &gc_raw_format)
        return describe_elements(description, options, error);

    gc_reader *reader = &options->container->reader;
    gc_buffer head = {0};
    bool ok = gc_reader_peek_all(reader, HEAD_SIZE, error) &&
              gc_buffer_append(&head, gc_reader_ahead(reader),
                               gc_min(gc_reader_ahead_size(reader), HEAD_SIZE), error);
    if (ok) head.data[head.size] = '\n';
    ok = ok && describe_headless(description, *options, &head, error);
    gc_buffer_release(&head);
    return ok;
}

static void release_samples(gc_samples *samples) {
    for (size_t k = 0; k < GC_MOST_SAMPLES; k++)
        gc_buffer_release(&samples->texts[k]);
}

void gc_description_release(gc_description *description) {
    gc_input_close(&description->input);
    gc_buffer_release(&description->details);
    gc_buffer_release(&description->first_bytes);
    release_samples(&description->samples);
    for (size_t k = 0; k < GC_READINGS; k++)
        release_samples(&description->readings[k].samples);
}
