#include "format/output.h"

#include "format/explanation.h"
#include "format/foreign.h"
#include "format/gather.h"
#include "format/summary.h"
#include "io/spool.h"

#include <stdlib.h>
#include <unistd.h>

extern const gc_format gc_raw_format, gc_text_format, gc_npy_format;

// A format with a header is promised by its name. "Raw" is too, but only if the user has asked for no other.
static const char *promised_by_name(const gc_output_options *options) {
    const gc_format *named = gc_format_for_name(options->path);
    if (named) return named->writer->states_count ? named->name : NULL;
    const bool says_raw =
        gc_path_has_extension(options->path, "raw") || gc_path_has_extension(options->path, "bin");
    return says_raw && !options->format ? gc_raw_format.name : gc_foreign_by_name(options->path);
}

static bool choose_fields(gc_output *output, const gc_output_options *options, gc_error *error) {
    const gc_input *input = output->input;
    gc_projection *projection = output->projection = gc_allocate(1, sizeof *projection, error);
    if (!projection) return false;
    *projection = (gc_projection){
        .named = &input->layout, .stored = output->layout, .is_exact = output->form == GC_AS_SUMMARY};
    output->layout = &projection->layout;
    return (options->fields.count
                ? gc_projection_add_lists(projection, options->fields, input->warnings, error)
                : gc_summary_choose_fields(input, options->uses, projection, error)) &&
           (!gc_input_is_packed(input) || gc_plan_gather(projection, &output->copies, error));
}

static bool open_values(gc_output *output, const gc_output_options *options, gc_error *error) {
    if ((options->fields.count || output->form == GC_AS_SUMMARY) && !choose_fields(output, options, error))
        return false;
    if (output->form == GC_AS_ELEMENTS) return true;
    if (output->form == GC_AS_EXPLANATION && gc_layout_has(output->layout, GC_OPAQUE))
        return gc_fail_with_hint(error, GC_BAD_REQUEST, GC_HINT_SELECT_NUMBERS,
                                 "a field that holds no plain number can't be shown");
    output->digest = output->form == GC_AS_SUMMARY ? gc_summary_open(output->projection, options->isa, error)
                                                   : gc_explanation_open(error);
    return output->digest != NULL;
}

static bool open_numbers(gc_output *output, const gc_output_options *options, gc_error *error) {
    output->layout = &output->number_layout;
    return gc_layout_add_field(&output->number_layout, "", 0,
                               (gc_field){.type = options->number_type, .items = 1}, error);
}

static const gc_format *choose_format(const gc_input *input, const gc_sink *sink,
                                      const gc_output_options *options) {
    if (options->joined) return options->joined->format;
    if (options->form != GC_AS_ELEMENTS) return &gc_text_format;
    if (options->format) return options->format;
    const gc_format *named = gc_format_for_name(options->path);
    const char *family = options->has_values ? input->format->family : NULL;
    if (named && (!named->family || (family && strcmp(named->family, family) == 0))) return named;
    if (sink->is_terminal) return &gc_text_format;
    if (family || !input->format->family) return input->format;
    return gc_input_is_packed(input) ? &gc_npy_format : &gc_text_format;
}

bool gc_output_open(gc_output *output, const gc_input *input, gc_sink *sink, const gc_output_options *options,
                    gc_error *error) {
    const char by_name = gc_path_has_extension(options->path, "csv") ? ',' : '\t';
    *output = (gc_output){.sink = sink,
                          .format = choose_format(input, sink, options),
                          .form = options->form,
                          .input = input,
                          .has_values = options->has_values,
                          .omits_header = options->omits_header,
                          .separator = (char)(options->delimiter ? options->delimiter : by_name),
                          .layout = input->decoder ? &input->decoder->packed : &input->layout,
                          .is_format_given = options->format != NULL,
                          .is_shared = options->is_shared,
                          .largest_count = INT64_MAX,
                          .joined = options->joined,
                          .spool = -1};
    const gc_writer *writer = output->format->writer;
    output->is_text = writer->is_text;
    const char *promised = promised_by_name(options);
    if (promised && strcmp(promised, output->format->name) != 0)
        gc_warn(input->warnings, output->form == GC_AS_ELEMENTS ? GC_HINT_CHOOSE_FORMAT : GC_NO_HINT,
                "%s: the name says %s, but %s is written", sink->name.text, promised, output->format->name);
    return (options->has_values ? open_values : open_numbers)(output, options, error) &&
           (!writer->open || writer->open(output, error));
}

// With no sink, only checks that there can be one.
static bool write_header(const gc_output *output, uint64_t count, const gc_sink *sink, gc_error *error) {
    const gc_writer *writer = output->format->writer;
    gc_buffer header = {0};
    const bool ok =
        !writer->format_header || (writer->format_header(output, count, &header, error) &&
                                   (!sink || gc_sink_write(sink, header.data, header.size, error)));
    gc_buffer_release(&header);
    return ok;
}

bool gc_output_begin(gc_output *output, gc_error *error) {
    const gc_sink *sink = output->sink;
    if (output->digest) return true;
    if (!output->format->writer->states_count)
        return write_header(output, 0, output->omits_header ? NULL : sink, error);
    output->header_offset = output->largest_count ? gc_sink_tell(sink) : -1;
    // Until the true count replaces it, the largest keeps an unfinished file from loading.
    if (output->header_offset >= 0) return write_header(output, output->largest_count, sink, error);
    if (!write_header(output, 0, NULL, error)) return false;
    output->spool = gc_spool_open(error);
    return output->spool >= 0;
}

bool gc_output_write(gc_output *output, const uint8_t *bytes, size_t size, size_t count, gc_error *error) {
    if (output->joined) output = output->joined;
    output->count += count;
    output->size += size;
    if (output->digest) return output->digest->take(output->digest, bytes, size, error);
    return output->spool < 0 ? gc_sink_write(output->sink, bytes, size, error)
                             : gc_spool_write(output->spool, bytes, size, error);
}

static bool seek(const gc_sink *sink, off_t offset, gc_error *error) {
    return lseek(sink->fd, offset, SEEK_SET) >= 0 || gc_sink_fail(sink, error);
}

static bool write_digest(const gc_output *output, gc_error *error) {
    gc_buffer text = {0};
    const bool ok = output->digest->finish(output->digest, &text, error) &&
                    gc_sink_write(output->sink, text.data, text.size, error);
    gc_buffer_release(&text);
    return ok;
}

bool gc_output_end(gc_output *output, gc_error *error) {
    const gc_sink *sink = output->sink;
    if (output->digest) return write_digest(output, error);
    if (!output->format->writer->states_count) return true;
    const bool needs_padding = output->format->writer->pads_to_even && output->size % 2;
    if (needs_padding && !gc_output_write(output, &(uint8_t){0}, 1, 0, error)) return false;
    if (output->spool >= 0)
        return write_header(output, output->count, sink, error) && gc_spool_copy(output->spool, sink, error);
    const off_t end = lseek(sink->fd, 0, SEEK_CUR);
    return seek(sink, output->header_offset, error) && write_header(output, output->count, sink, error) &&
           seek(sink, end, error);
}

void gc_output_release(gc_output *output) {
    if (output->spool >= 0) close(output->spool);
    if (output->digest) output->digest->close(output->digest);
    gc_layout_release(&output->number_layout);
    gc_layout_release(&output->written);
    gc_buffer_release(&output->recoding.steps);
    if (output->projection) gc_projection_release(output->projection);
    free(output->projection);
    gc_buffer_release(&output->copies);
}
