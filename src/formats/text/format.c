// Text as a format: flat lists of numbers, and tables.
#include "base/bits.h"
#include "formats/text/decoder.h"
#include "formats/text/lines.h"
#include "formats/text/named_lines.h"
#include "formats/text/project.h"
#include "schema/detect/foreign.h"
#include "schema/detect/sniff.h"
#include "schema/output.h"

static int bid(const gc_reader *reader, const gc_input_options *options) {
    if (gc_format_suits_name(&gc_text_format, options->path)) return GC_BID_BY_NAME;
    if (options->is_mask) return gc_sniff_is_numbers(reader) ? GC_BID_BY_OPTIONS : GC_NO_BID;
    return options->type ? GC_NO_BID : GC_BID_BY_OPTIONS;
}

static bool check_magic(gc_reader *reader, bool is_guess, gc_error *error) {
    static const char *const utf16_marks[] = {"\xFF\xFE", "\xFE\xFF"};
    for (size_t k = 0; k < GC_LENGTH(utf16_marks); k++) {
        if (!gc_sniff_await_magic(reader, utf16_marks[k], error)) return false;
        if (gc_sniff_starts_with(reader, utf16_marks[k]))
            return gc_fail(error, GC_BAD_DATA,
                           "%s: this looks like UTF-16 text; pipe it through 'iconv -f UTF-16 -t UTF-8', or "
                           "if it is binary give its --type",
                           gc_reader_name(reader));
    }
    const size_t size = gc_min(gc_reader_ahead_size(reader), GC_SNIFFED_BYTES);
    return !is_guess ||
           gc_foreign_refuse(reader, NULL, gc_sniff_control_byte(gc_reader_ahead(reader), size), error);
}

static bool open_text(gc_input *input, const gc_open_request *request, gc_error *error) {
    const gc_layout *type = request->type;
    if (type && (type->items != 1 || type->size != gc_type_width(gc_layout_item(type, 0).type)))
        return gc_fail(error, GC_BAD_TYPE,
                       "%s is text, which takes one type for all its numbers, not a record; name columns by "
                       "the header or as $1, $2",
                       gc_input_name(input));
    const bool is_guess = !request->options->format;
    return check_magic(&input->reader, is_guess, error) &&
           (request->options->is_carried ? gc_lines_open(input, request, error)
                                         : gc_text_open_decoder(input, request, is_guess, error) != NULL);
}

static bool append_names(const gc_output *output, gc_buffer *header, gc_error *error) {
    const gc_layout *layout = &output->input->layout;
    const gc_projection *projection = output->projection;
    const size_t items = gc_element_items(output->layout);
    for (size_t k = 0; k < items; k++)
        if (!(projection
                  ? gc_projection_append_heading(projection, k, output->separator, output->is_spreadsheet,
                                                 header, error)
                  : gc_append_heading(layout, k, output->separator, output->is_spreadsheet, header, error)))
            return false;
    if (items) header->data[header->size - 1] = '\n';
    return true;
}

// A table keeps its header.
static bool format_header(const gc_output *output, uint64_t count, gc_buffer *header, gc_error *error) {
    (void)count;
    if (gc_layout_has(output->layout, GC_OPAQUE))
        return gc_fail(
            error, GC_BAD_REQUEST,
            "%s: a field that holds no plain number can't be written as text; use --to npy or --to raw",
            gc_input_name(output->input));
    if (!output->has_values) return true;
    if (output->input->format != &gc_text_format)
        return !output->input->wants_names || append_names(output, header, error);
    const gc_text *text = (const gc_text *)output->input->decoder;
    // Chosen columns are no VCF, whatever stands above them.
    const bool keeps_preamble = text->options.keep_preamble || output->replaces_input ||
                                (text->is_vcf && !output->projection && !output->naming.name);
    const size_t start = keeps_preamble ? 0 : text->header_start,
                 end = keeps_preamble ? text->opening.size : text->header_end;
    const uint8_t *opening = text->opening.data;
    if (!output->projection || !text->has_header)
        return start == end || gc_buffer_append(header, opening + start, end - start, error);
    return gc_buffer_append(header, opening + start, text->header_start - start, error) &&
           gc_text_project_header(text, output->projection, output->separator, header, error) &&
           gc_buffer_append(header, opening + text->header_end, end - text->header_end, error);
}

// The lines under the names, cell by cell, since files may differ in their quotes and line ends.
static bool have_same_units(const gc_text *a, const gc_text *b) {
    const gc_text *texts[] = {a, b};
    gc_cursor cursors[2];
    for (size_t k = 0; k < 2; k++) {
        const char *opening = (const char *)texts[k]->opening.data, *end = opening + texts[k]->header_end;
        const char *units =
            gc_split_row(&texts[k]->dialect, opening + texts[k]->header_start, end, NULL, 0, NULL).next;
        cursors[k] = (gc_cursor){.dialect = &texts[k]->dialect, .at = units, .end = end};
    }
    while (cursors[0].at < cursors[0].end && cursors[1].at < cursors[1].end) {
        gc_cell cells[2];
        for (size_t k = 0; k < 2; k++)
            if (!gc_next_cell(&cursors[k], &cells[k])) cells[k] = (gc_cell){"", 0, false};
        if (cells[0].length != cells[1].length || memcmp(cells[0].text, cells[1].text, cells[0].length) != 0)
            return false;
        if (!cursors[0].is_done || !cursors[1].is_done) continue;
        for (size_t k = 0; k < 2; k++) {
            cursors[k].at = gc_past_line_end(cursors[k].at, cursors[k].end);
            cursors[k].is_done = false;
        }
    }
    return true;
}

// Rows are copied with their own separators.
static const char *difference(const gc_input *a, const gc_input *b) {
    const gc_text *first = (const gc_text *)a->decoder, *second = (const gc_text *)b->decoder;
    if (a->layout.items > 1 && first->dialect.delimiter != second->dialect.delimiter) return "separator";
    return first->options.header_lines > 1 && !have_same_units(first, second) ? "header" : NULL;
}

static bool describe(const gc_input *input, gc_buffer *details, gc_error *error) {
    const gc_text *text = (const gc_text *)input->decoder;
    const char delimiter = text->dialect.delimiter;
    const char quoted[] = {'\'', delimiter, '\'', '\0'};
    return gc_buffer_printf(details, error, "%s", text->has_header ? "a header" : "no header") &&
           (input->layout.items == 1 || gc_buffer_printf(details, error, ", separated by %s",
                                                         delimiter == '\t'  ? "tabs"
                                                         : delimiter == ' ' ? "blanks"
                                                                            : gc_show_string(quoted).text));
}

const gc_format gc_text_format = {
    .name = "text",
    .extensions = {"txt", "csv", "tsv"},
    .takes_text_options = true,
    .bid = bid,
    .open = open_text,
    .difference = difference,
    .describe = describe,
    .writer =
        &(const gc_writer){.is_text = true, .format_header = format_header, .add_name = gc_text_add_name}};
