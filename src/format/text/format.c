// Text as a format: flat lists of numbers, and tables.
#include "format/output.h"
#include "format/sniff.h"
#include "format/text/decoder.h"

#include <inttypes.h>

extern const gc_format gc_text_format;

static int bid(const gc_reader *reader, const gc_input_options *options) {
    if (gc_format_suits_name(&gc_text_format, options->path)) return GC_BID_BY_NAME;
    if (options->is_mask) return gc_sniff_is_numbers(reader) ? GC_BID_BY_OPTIONS : GC_NO_BID;
    return options->type ? GC_NO_BID : GC_BID_BY_OPTIONS;
}

static bool check_bytes(const gc_reader *reader, bool is_guess, gc_error *error) {
    if (gc_sniff_starts_with(reader, "\xFF\xFE") || gc_sniff_starts_with(reader, "\xFE\xFF"))
        return gc_fail_with_hint(error, GC_BAD_DATA, GC_HINT_CONVERT_UTF16, "%s: this looks like UTF-16 text",
                                 gc_reader_name(reader));
    const char *control = is_guess ? gc_sniff_control_byte(reader) : NULL;
    if (!control) return true;
    return gc_sniff_refuse_foreign(reader, error) &&
           gc_fail_with_hint(
               error, GC_BAD_DATA, GC_HINT_RAW_OR_TEXT,
               "%s: byte %" PRIu64 " is %s, so this looks like binary, not text", gc_reader_name(reader),
               reader->position + (uint64_t)(control - gc_reader_ahead(reader)), gc_show(control, 1).text);
}

static bool open_text(gc_input *input, const gc_open_request *request, gc_error *error) {
    const gc_layout *type = request->type;
    if (type && (type->items != 1 || type->size != gc_type_width(gc_layout_item(type, 0).type)))
        return gc_fail(error, GC_BAD_TYPE,
                       "%s is text, which takes one type for all its numbers, not a record; name columns by "
                       "the header or as $1, $2",
                       gc_input_name(input));
    return check_bytes(&input->reader, !request->options->format, error) &&
           gc_text_open_decoder(input, request, error);
}

// A table keeps its header.
static bool format_header(const gc_output *output, uint64_t count, gc_buffer *header, gc_error *error) {
    (void)count;
    if (gc_layout_has(output->layout, GC_OPAQUE))
        return gc_fail_with_hint(error, GC_BAD_REQUEST, GC_HINT_WRITE_AS_BINARY,
                                 "%s: a field that holds no plain number can't be written as text",
                                 gc_input_name(output->input));
    if (!output->has_values || output->input->format != &gc_text_format) return true;
    const gc_text *text = (const gc_text *)output->input->decoder;
    return gc_buffer_append(header, text->header.data, text->header.size, error);
}

const gc_format gc_text_format = {.name = "text",
                                  .extensions = {"txt", "csv", "tsv"},
                                  .takes_text_options = true,
                                  .bid = bid,
                                  .open = open_text,
                                  .writer =
                                      &(const gc_writer){.is_text = true, .format_header = format_header}};
