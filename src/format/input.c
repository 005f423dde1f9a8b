// Opening an input: its format, its layout, and where its elements start.
#include "format/input.h"

#include "base/bits.h"

#include <inttypes.h>

static bool skip_preamble(gc_input *input, const gc_input_options *options, gc_error *error) {
    uint64_t bytes;
    if (!gc_reader_skip_bytes(&input->source, options->skip_bytes, &bytes, error) ||
        !gc_reader_skip_lines(&input->source, options->skip_lines, &input->lines, error))
        return false;
    const bool lacks_bytes = bytes < options->skip_bytes;
    const char *unit = lacks_bytes ? "bytes" : "lines";
    return (!lacks_bytes && input->lines == options->skip_lines) ||
           gc_fail(error, "%s: the input ends after %" PRIu64 " %s; lower --skip-%s", input->source.name.text,
                   lacks_bytes ? bytes : input->lines, unit, unit);
}

static gc_format guess_format(const gc_input *input, const gc_input_options *options) {
    if (options->format != GC_FORMAT_UNKNOWN) return options->format;
    if (gc_looks_like_npy(&input->source)) return GC_FORMAT_NPY;
    if (gc_format_by_name(options->path) == GC_FORMAT_TEXT) return GC_FORMAT_TEXT;
    if (options->is_mask) return gc_looks_like_numbers(&input->source) ? GC_FORMAT_TEXT : GC_FORMAT_RAW;
    return options->type ? GC_FORMAT_RAW : GC_FORMAT_TEXT;
}

static bool open_raw(gc_input *input, const gc_input_options *options, const gc_layout *given,
                     gc_error *error) {
    if (options->is_mask) return gc_layout_parse("u8", &input->layout, error);
    if (!given->size)
        return gc_misuse(error, "raw input needs its element type; add --type, as in --type f32");
    const bool is_guess = options->format == GC_FORMAT_UNKNOWN && !options->skip_bytes;
    return (!is_guess || gc_check_raw(&input->source, error)) &&
           gc_layout_parse(options->type, &input->layout, error);
}

static bool has_same_items(const gc_layout *a, const gc_layout *b) {
    bool same = a->size == b->size && a->items == b->items;
    for (size_t k = 0; same && k < a->items; k++) {
        const gc_field ours = gc_layout_item(a, k), theirs = gc_layout_item(b, k);
        same = ours.type == theirs.type && ours.offset == theirs.offset &&
               (ours.big_endian == theirs.big_endian || gc_type_width(ours.type) == 1);
    }
    return same;
}

bool gc_fail_cut_short(const gc_input *input, uint64_t found, gc_error *error) {
    return gc_fail(error,
                   "%s: the header promises %" PRIu64 " elements, but the file ends after %" PRIu64
                   "; copy or save it again",
                   input->source.name.text, input->promised, found);
}

static bool take_rows(gc_input *input, gc_error *error) {
    const uint64_t row = gc_npy_count(&input->npy, 1);
    if (row == 0 || row > GC_MAX_RECORD / input->layout.size)
        return gc_fail(error, "%s: a row is %s; test single elements with x", input->source.name.text,
                       row ? "larger than the limit of 16 MiB" : "empty");
    input->layout.row = row;
    input->promised = input->npy.shape[0];
    return true;
}

static bool open_npy(gc_input *input, const gc_input_options *options, const gc_layout *given,
                     bool names_columns, gc_error *error) {
    gc_reader *source = &input->source;
    gc_npy *npy = &input->npy;
    if (!gc_looks_like_npy(source))
        return gc_fail(error, "%s: this does not start as an npy file does; leave out --from npy",
                       source->name.text);
    if (!gc_npy_read_header(source, npy, &input->layout, error)) return false;
    if (given->size && !has_same_items(given, &input->layout))
        return gc_misuse(error, "%s: this npy file holds %s, which is not the --type given; leave --type out",
                         source->name.text, gc_show((const char *)npy->descr.data, npy->descr.size).text);
    input->promised = gc_npy_count(npy, 0);
    const bool wants_rows = options->rows ? npy->axes >= 2 : names_columns && npy->axes == 2;
    if (wants_rows && !take_rows(input, error)) return false;
    if (!gc_needs_transposing(npy)) return true;

    if (!gc_make_seekable(source, error)) return false;
    const uint64_t found = (source->size - source->position) / gc_element_size(&input->layout);
    return found < input->promised ? gc_fail_cut_short(input, found, error)
                                   : gc_map_fortran(&input->fortran, source, npy, input->layout.size, error);
}

static bool open_text(gc_input *input, const gc_input_options *options, const gc_layout *given,
                      const gc_mentions *mentions, gc_error *error) {
    if (given->size && (given->items != 1 || given->size != gc_type_width(gc_layout_item(given, 0).type)))
        return gc_misuse(error,
                         "%s: text takes one --type for all its numbers, not a record; name columns by the "
                         "header or as $1, $2",
                         input->source.name.text);
    input->written_as = given->size ? gc_layout_item(given, 0) : (gc_field){.type = GC_NUMBER};
    input->written_as.name = NULL;
    input->text.options = options->text;
    input->text.type = input->written_as.type;
    return gc_check_text(&input->source, options->format == GC_FORMAT_UNKNOWN, error) &&
           gc_text_read_header(&input->text, &input->source, mentions, options->rows, &input->layout,
                               &input->lines, error);
}

static bool open_format(gc_input *input, const gc_input_options *options, const gc_layout *given,
                        const gc_mentions *mentions, gc_error *error) {
    input->format = guess_format(input, options);
    if (input->format == GC_FORMAT_TEXT) return open_text(input, options, given, mentions, error);
    const gc_text_options *text = &options->text;
    if (text->has_comment || text->decimal_comma || text->header != GC_HEADER_GUESS || text->missing_count)
        return gc_misuse(error,
                         "%s: this is read as binary, but --header, --no-header, --comment, --na and "
                         "--decimal-comma are for text; leave them out, or add --from text",
                         input->source.name.text);
    return input->format == GC_FORMAT_RAW
               ? open_raw(input, options, given, error)
               : open_npy(input, options, given, mentions->columns.size > 0, error);
}

bool gc_input_open(gc_input *input, const gc_input_options *options, const gc_mentions *mentions,
                   gc_error *error) {
    *input = (gc_input){.source = {.fd = -1, .wake = -1}, .stop = GC_UNLIMITED, .promised = GC_UNLIMITED};
    gc_layout given = {0};
    const bool ok = (!options->type || gc_layout_parse(options->type, &given, error)) &&
                    gc_reader_open(&input->source, options->path, error) &&
                    skip_preamble(input, options, error) && gc_peek_head(&input->source, error) &&
                    open_format(input, options, &given, mentions, error);
    gc_layout_release(&given);
    if (!ok) return false;

    input->start = input->source.position;
    input->element_size = gc_element_size(&input->layout);
    if (input->format != GC_FORMAT_TEXT &&
        options->limit <= gc_min(input->promised, INT64_MAX / input->element_size))
        input->stop = input->start + options->limit * input->element_size;
    return true;
}

bool gc_bind_predicates(gc_input *input, gc_predicates predicates, gc_tree *tree, gc_error *error) {
    if (!gc_parse_predicates(predicates, &input->layout, tree, error) ||
        (input->format == GC_FORMAT_TEXT && !gc_text_bind(&input->text, tree, error)))
        return false;
    input->element_size = tree->element_size;
    return true;
}

void gc_input_close(gc_input *input) {
    gc_unmap_fortran(&input->fortran);
    gc_reader_close(&input->source);
    gc_layout_release(&input->layout);
    gc_text_release(&input->text);
    gc_buffer_release(&input->npy.descr);
    gc_buffer_release(&input->carry);
}
