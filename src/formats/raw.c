// Raw input and output: packed elements, and nothing else.
#include "schema/detect/foreign.h"
#include "schema/detect/sniff.h"
#include "schema/input.h"

static int bid(const gc_reader *reader, const gc_input_options *options) {
    (void)reader;
    (void)options;
    return GC_BID_AS_LAST_RESORT;
}

static bool check_guess(gc_reader *reader, const char *path, gc_error *error) {
    if (!gc_sniff_await_lines(reader, error) || !gc_foreign_refuse(reader, path, false, error)) return false;
    if (gc_sniff_is_lines(reader) || gc_sniff_is_numbers(reader))
        return gc_fail(error, GC_BAD_DATA,
                       "%s: this looks like text; --type reads binary, so add --from text, or --from raw if "
                       "it is binary",
                       gc_reader_name(reader));
    return gc_foreign_refuse(reader, path, true, error);
}

static bool open_raw(gc_input *input, const gc_open_request *request, gc_error *error) {
    const gc_input_options *options = request->options;
    if (options->is_mask) return gc_layout_parse("u8", &input->layout, error);
    if (!request->type)
        return gc_fail(error, GC_BAD_REQUEST,
                       "raw input needs its element type; add --type, as in --type f32");
    const bool is_guess = !options->format && !options->skip_bytes;
    return (!is_guess || check_guess(&input->reader, options->path, error)) &&
           gc_layout_parse(options->type, &input->layout, error);
}

const gc_format gc_raw_format = {
    .name = "raw", .bid = bid, .open = open_raw, .writer = &(const gc_writer){.takes_stored = true}};
