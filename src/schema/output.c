#include "schema/output.h"

#include "base/bits.h"
#include "io/spool.h"
#include "schema/detect/foreign.h"
#include "schema/fields/gather.h"

#include <stdlib.h>
#include <unistd.h>

static bool choose_fields(gc_output *output, const gc_output_options *options, gc_error *error) {
    const gc_input *input = output->input;
    gc_projection *projection = output->projection = gc_allocate(1, sizeof *projection, error);
    if (!projection) return false;
    *projection = (gc_projection){.named = &input->layout,
                                  .stored = output->layout,
                                  .shape = input->shape,
                                  .is_exact = output->report && output->report->choose_fields};
    output->layout = &projection->layout;
    const bool ok = options->fields.count ? gc_projection_add_lists(projection, options->fields, error)
                    : projection->is_exact
                        ? output->report->choose_fields(input, options->uses, projection, error)
                        : gc_computed_choose_fields(&input->computed, projection, error);
    if (!ok || gc_input_is_text(input)) return ok;
    return gc_input_is_packed(input) ? gc_plan_gather(projection, &output->copies, error)
                                     : gc_computed_plan(&input->computed, projection, &output->copies, error);
}

static bool open_values(gc_output *output, const gc_output_options *options, gc_error *error) {
    const gc_report *report = output->report;
    const bool is_computed = gc_input_is_computed(output->input);
    if (is_computed && output->format->writer->takes_stored && !options->fields.count)
        return gc_plan_gather_whole(gc_input_stored_size(output->input), &output->copies, error);
    if ((is_computed || options->fields.count || (report && report->choose_fields)) &&
        !choose_fields(output, options, error))
        return false;
    if (output->projection && output->joined && output->layout->items != output->joined->layout->items)
        return gc_fail(error, GC_BAD_DATA,
                       "%s: its number of axes differs from that of %s, so their coords can't be joined; add "
                       "--with-name, or give each input its own output with --output DIR/",
                       gc_input_name(output->input), gc_input_name(output->joined->input));
    return !report || (output->report_state = report->open(output, options->isa, error));
}

static bool open_numbers(gc_output *output, const gc_output_options *options, gc_error *error) {
    output->layout = &output->number_layout;
    return gc_layout_add_field(&output->number_layout, "", 0,
                               (gc_field){.type = options->number_type, .items = 1}, error);
}

static const gc_format *default_format(const gc_input *input, const gc_output_options *options) {
    if (options->is_terminal) return &gc_text_format;
    if (options->has_values || !input->format->family) return input->format;
    return gc_input_is_text(input) ? &gc_text_format : &gc_npy_format;
}

// Any format may be called *.bin, so an output that is named as its input is promises nothing.
static bool is_named_raw(const gc_output_options *options) {
    static const char *const extensions[] = {"raw", "bin"};
    for (size_t k = 0; k < GC_LENGTH(extensions); k++)
        if (gc_path_has_extension(options->path, extensions[k]))
            return !gc_path_has_extension(options->input_path, extensions[k]);
    return false;
}

bool gc_check_name_for_text(const char *path, const gc_format *given, gc_error *error) {
    const gc_format *named = gc_format_for_name(path);
    const char *promised = named ? named->name : gc_foreign_by_name(path);
    return !promised || named == &gc_text_format || given == &gc_text_format ||
           gc_fail(error, GC_BAD_REQUEST,
                   "%s: the name says %s, but this result is text; change the name, or add --to text",
                   gc_show_string(path).text, promised);
}

const gc_format *gc_output_choose_format(const gc_input *input, const gc_output_options *options,
                                         gc_error *error) {
    if (options->entry) return options->entry->archive->format;
    if (options->joined) return options->joined->format;
    if (options->report)
        return gc_check_name_for_text(options->path, options->format, error) ? &gc_text_format : NULL;
    if (options->format) return options->format;
    const gc_format *named = gc_format_for_name(options->path);
    if (named) return named;
    const char *foreign = gc_foreign_by_name(options->path);
    if (!foreign) return is_named_raw(options) ? &gc_raw_format : default_format(input, options);
    gc_error_set(
        error, GC_BAD_REQUEST,
        "%s: the name says %s, which can't be written; change the name, or choose a format with --to",
        gc_show_string(options->path).text, foreign);
    return NULL;
}

bool gc_output_open(gc_output *output, const gc_input *input, gc_sink *sink, const gc_output_options *options,
                    gc_error *error) {
    const char by_name = gc_path_has_extension(options->path, "csv") ? ',' : '\t';
    *output = (gc_output){.sink = sink,
                          .format = gc_output_choose_format(input, options, error),
                          .report = options->report,
                          .input = input,
                          .has_values = options->has_values,
                          .omits_header = options->omits_header,
                          .replaces_input = options->replaces_input,
                          .is_spreadsheet = gc_is_spreadsheet_name(options->path),
                          .separator = (char)(options->delimiter ? options->delimiter : by_name),
                          .layout = input->decoder ? &input->decoder->packed : &input->layout,
                          .is_format_given = options->format != NULL,
                          .is_shared = options->is_shared,
                          .largest_count = INT64_MAX,
                          .entry = options->entry,
                          .joined = options->joined,
                          .naming = options->naming,
                          .spool = -1};
    if (!output->format) return false;
    const gc_writer *writer = output->format->writer;
    output->is_text = writer->is_text;
    return (options->has_values ? open_values : open_numbers)(output, options, error) &&
           (!writer->open || writer->open(output, error));
}

bool gc_is_spreadsheet_name(const char *path) {
    return gc_path_has_extension(path, "csv") || gc_path_has_extension(path, "tsv");
}

// With no sink, only checks that there can be one.
static bool write_header(const gc_output *output, uint64_t count, const gc_sink *sink, gc_error *error) {
    const gc_writer *writer = output->format->writer;
    gc_buffer header = {0};
    const bool ok = !writer->format_header ||
                    (writer->format_header(output, count, &header, error) &&
                     (output->naming.name ? gc_write_named_header(output, &header, error)
                                          : !sink || gc_sink_write(sink, header.data, header.size, error)));
    gc_buffer_release(&header);
    return ok;
}

bool gc_output_begin(gc_output *output, gc_error *error) {
    const gc_sink *sink = output->sink;
    if (output->report) return true;
    if (output->entry) return gc_entry_begin(output->entry, output, error);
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
    if (output->report) return output->report->take(output->report_state, bytes, size, error);
    if (output->entry) return gc_entry_write(output->entry, bytes, size, error);
    return output->spool < 0 ? gc_sink_write(output->sink, bytes, size, error)
                             : gc_spool_write(output->spool, bytes, size, error);
}

void gc_output_digest(const gc_output *output, const uint8_t *elements, size_t count, gc_digest *digest) {
    const gc_writer *writer = output->format->writer;
    if (!writer->digest) return;
    *digest = (gc_digest){0};
    if (count) writer->digest(output, elements, count, digest);
}

void gc_output_merge(gc_output *output, const gc_digest *digest) {
    if (output->joined) output = output->joined;
    if (output->format->writer->merge) output->format->writer->merge(&output->digest, digest);
}

static bool seek(const gc_sink *sink, off_t offset, gc_error *error) {
    return lseek(sink->fd, offset, SEEK_SET) >= 0 || gc_sink_fail(sink, error);
}

static bool write_report(const gc_output *output, gc_error *error) {
    gc_buffer text = {0};
    const bool ok = output->report->finish(output->report_state, &text, error) &&
                    (output->naming.name ? gc_write_named_report(output, &text, error)
                                         : gc_sink_write(output->sink, text.data, text.size, error));
    gc_buffer_release(&text);
    return ok;
}

bool gc_output_end(gc_output *output, gc_error *error) {
    const gc_sink *sink = output->sink;
    if (output->report) return write_report(output, error);
    if (output->entry) return gc_entry_end(output->entry, output, output->count, error);
    const gc_writer *writer = output->format->writer;
    if (writer->write_trailer && !writer->write_trailer(output, error)) return false;
    if (!writer->states_count) return true;
    if (output->spool >= 0)
        return write_header(output, output->count, sink, error) &&
               gc_spool_copy(output->spool, 0, GC_UNLIMITED, sink, error);
    const off_t end = lseek(sink->fd, 0, SEEK_CUR);
    return seek(sink, output->header_offset, error) && write_header(output, output->count, sink, error) &&
           seek(sink, end, error);
}

void gc_output_release(gc_output *output) {
    if (output->spool >= 0) close(output->spool);
    free(output->report_state);
    gc_layout_release(&output->number_layout);
    gc_layout_release(&output->written);
    gc_buffer_release(&output->recoding.steps);
    if (output->projection) gc_projection_release(output->projection);
    free(output->projection);
    gc_buffer_release(&output->copies);
}
