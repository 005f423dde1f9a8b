// Opens an input, and moves about in it.
#include "schema/input.h"

#include "base/bits.h"
#include "schema/archive/container.h"
#include "schema/fields/column_names.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

static bool open_own_container(gc_input *input, gc_input_options *options, gc_error *error) {
    gc_container *container = options->container = input->own_container =
        gc_allocate(1, sizeof *container, error);
    if (!container || !gc_container_open(container, options, error)) return false;
    if (!gc_container_is_archive(container)) return true;
    gc_container_drop_non_numbers(container, options->warnings);
    options->member = gc_container_lone_member(
        container, options->is_mask ? "make one with --emit mask" : "name one with --member", error);
    return options->member != NULL;
}

// Rows are then the elements, and there is no header.
static bool open_with_names(gc_input *input, const gc_open_request *request, gc_error *error) {
    gc_input_options options = *request->options;
    if (input->format->takes_text_options) {
        if (options.text.header == GC_HEADER_YES)
            return gc_fail(error, GC_BAD_REQUEST,
                           "%s: the columns can't be named both by a header and by a list; leave out "
                           "--names, or pass over the header with --skip-lines instead of --header",
                           gc_input_name(input));
        options.text.header = GC_HEADER_NO;
    }
    options.rows = true;
    gc_buffer names = {0};
    bool ok = gc_parse_field_list(options.names, "--names x,y,z", &names, error);
    gc_open_request by_rows = *request;
    by_rows.options = &options;
    by_rows.name_count = GC_COUNT(names, gc_field_entry);
    ok = ok && input->format->open(input, &by_rows, error) &&
         gc_name_columns(&input->layout, GC_ITEMS(names, gc_field_entry), by_rows.name_count,
                         gc_input_is_packed(input), gc_input_name(input), error);
    gc_buffer_release(&names);
    return ok;
}

static bool open_reader(gc_input *input, const gc_input_options *options, gc_error *error) {
    gc_container *container = options->container;
    input->format = options->member ? &gc_npy_format : container->format;
    if (options->member)
        return gc_container_check_readable(container, options->member, error) &&
               gc_container_open_member(container, options->member, &input->reader, error);
    input->reader = container->reader;
    container->reader = (gc_reader){0};
    return true;
}

static bool open_format(gc_input *input, const gc_input_options *options, const gc_layout *type,
                        const gc_references *references, gc_error *error) {
    const gc_open_request request = {
        options, type, references, options->skip_lines, &options->container->skipped, .name_count = 0};
    const gc_text_options *text = &options->text;
    const bool has_text_options = text->has_comment || text->has_quote || text->keep_preamble ||
                                  text->decimal_comma || text->header == GC_HEADER_NO || text->header_lines ||
                                  text->missing_count;
    if (has_text_options && !input->format->takes_text_options)
        return gc_fail(error, GC_BAD_REQUEST,
                       "%s: this is read as binary; --no-header, --header-lines, --keep-preamble, --comment, "
                       "--quote, --na and --decimal-comma are for text; leave them out, or add --from text",
                       gc_input_name(input));
    input->wants_names = text->header == GC_HEADER_YES && !input->format->takes_text_options;
    return options->names ? open_with_names(input, &request, error)
                          : input->format->open(input, &request, error);
}

static void measure_elements(gc_input *input, uint64_t limit) {
    input->element_size = gc_element_size(&input->layout);
    const size_t size = gc_input_stored_size(input);
    const bool is_limited = !gc_input_is_text(input) && limit <= gc_min(input->promised, INT64_MAX / size);
    input->stop = is_limited ? input->start + limit * size : GC_UNLIMITED;
}

bool gc_input_open(gc_input *input, const gc_input_options *options, const gc_references *references,
                   gc_error *error) {
    *input = (gc_input){
        .warnings = options->warnings, .stop = GC_UNLIMITED, .end = GC_UNLIMITED, .promised = GC_UNLIMITED};
    gc_layout type = {0};
    gc_input_options own = *options;
    const bool ok = (!own.type || gc_layout_parse(own.type, &type, error)) &&
                    (own.container || open_own_container(input, &own, error)) &&
                    open_reader(input, &own, error) &&
                    open_format(input, &own, own.type ? &type : NULL, references, error);
    gc_layout_release(&type);
    if (!ok) return false;

    input->start = input->reader.position;
    input->is_member = own.member != NULL;
    measure_elements(input, options->limit);
    return true;
}

bool gc_input_take_rows(gc_input *input, size_t axes, uint64_t limit, gc_error *error) {
    const uint64_t *lengths = input->shape.lengths;
    const size_t all_axes = input->shape.axes + input->row_shape.axes;
    uint64_t count = 1, row = 1;
    for (size_t axis = 0; axis < all_axes; axis++) {
        uint64_t *product = axis < axes ? &count : &row;
        if (__builtin_mul_overflow(*product, lengths[axis], product)) *product = UINT64_MAX;
    }
    if (row == 0 || row > GC_MAX_RECORD / input->layout.size)
        return gc_fail(
            error, GC_BAD_DATA,
            "%s: a row is %s; test single elements with x, or under --together leave this array out",
            gc_input_name(input), row ? "larger than the limit of 16 MiB" : "empty");
    input->layout.row = row;
    input->promised = count;
    input->shape.axes = axes;
    input->row_shape = (gc_shape){lengths + axes, all_axes - axes};
    input->unwritten = axes > 1 ? "its shape" : NULL;
    measure_elements(input, limit);
    return true;
}

bool gc_input_bind(gc_input *input, const gc_use *uses, size_t count, gc_location *locations,
                   gc_error *error) {
    if (input->decoder)
        return input->decoder->methods->bind(input->decoder, uses, count, locations, &input->element_size,
                                             error);
    if (gc_input_is_computed(input))
        return gc_computed_bind(&input->computed, uses, count, locations, &input->element_size, error);
    for (size_t k = 0; k < count; k++)
        locations[k] = (gc_location){.offset = (uint32_t)uses[k].field.offset};
    return true;
}

void gc_input_close(gc_input *input) {
    if (input->decoder) input->decoder->methods->close(input->decoder);
    gc_reader_close(&input->reader);
    if (input->state) input->format->close(input->state);
    gc_layout_release(&input->layout);
    gc_computed_release(&input->computed);
    gc_buffer_release(&input->carry);
    if (input->own_container) gc_container_close(input->own_container);
    free(input->own_container);
}

bool gc_input_is_blank(const gc_input *input) {
    return input->decoder && gc_reader_is_exhausted(&input->reader) && !gc_layout_has_names(&input->layout);
}

uint64_t gc_input_bytes_left(const gc_input *input) {
    const uint64_t end = gc_min(gc_min(input->stop, input->end), input->reader.source->size);
    return end == GC_UNLIMITED ? end : end - input->reader.position;
}

bool gc_input_find_boundary(const gc_input *input, uint32_t numerator, uint32_t denominator, uint64_t *offset,
                            gc_error *error) {
    const uint64_t unit = input->decoder ? 1 : gc_input_stored_size(input);
    const unsigned __int128 units =
        gc_min(gc_input_bytes_left(input) / unit, input->decoder ? GC_UNLIMITED : input->promised);
    *offset = input->start + (uint64_t)(units * numerator / denominator) * unit;
    return !input->decoder || *offset == input->start ||
           input->decoder->methods->find_boundary(&input->reader, offset, error);
}

void gc_input_move(gc_input *input, uint64_t begin, uint64_t end) {
    if (input->decoder && input->decoder->methods->skip)
        input->decoder->methods->skip(input->decoder, input->reader.position, begin);
    if (begin != input->reader.position) gc_reader_seek(&input->reader, begin);
    input->is_partial |= begin != input->start;
    input->stop = end;
    input->carry.size = input->retry_size = 0;
}

bool gc_input_check_format(gc_input *input, const gc_input_options *options, gc_error *error) {
    bool is_found = !options->format;
    if (!is_found && !input->format->probe(&input->reader, options, &is_found, error)) return false;
    if (is_found) return true;
    return gc_fail(error, GC_BAD_DATA, "%s: this does not start as a %s file does; leave out --from %s",
                   gc_input_name(input), input->format->name, input->format->name);
}

bool gc_input_check_type(const gc_input *input, const gc_layout *type, gc_error *error) {
    return !type || gc_layout_has_same_items(type, &input->layout) ||
           gc_fail(error, GC_BAD_REQUEST,
                   "%s: this %s file states its own type, which is not the one given; leave --type out",
                   gc_input_name(input), input->format->name);
}

void gc_input_promise(gc_input *input, uint64_t count) {
    const size_t size = gc_input_stored_size(input);
    input->promised = count;
    // No input reaches an end that would overflow.
    if (count <= INT64_MAX / size) input->end = input->reader.position + count * size;
}

void gc_input_warn_of_partial_element(const gc_input *input) {
    gc_warn(input->warnings, "%s: the last %s is incomplete, and is dropped", gc_input_name(input),
            input->partial_element);
}

bool gc_input_fail_excess(const gc_input *input, const char *things, gc_error *error) {
    return gc_fail(error, GC_BAD_DATA,
                   "%s: the header promises %" PRIu64
                   " elements, but more %s follow; to read the array alone add --limit %" PRIu64,
                   gc_input_name(input), input->promised, things, input->promised);
}

bool gc_input_fail_cut_short(const gc_input *input, uint64_t found, gc_error *error) {
    if (input->format->fail_cut_short) return input->format->fail_cut_short(input, found, error);
    const char *cause =
        input->format->explain_shortfall ? input->format->explain_shortfall(input, found) : NULL;
    if (cause)
        return gc_fail(error, GC_BAD_DATA,
                       "%s: the header promises %" PRIu64 " elements, but the file ends after %" PRIu64
                       ", as it does if %s; to read them all add --limit %" PRIu64
                       ", or else copy or save it again",
                       gc_input_name(input), input->promised, found, cause, found);
    return gc_fail(error, GC_BAD_DATA,
                   "%s: the header promises %" PRIu64 " elements, but the file ends after %" PRIu64
                   "; copy or save it again",
                   gc_reader_name(&input->reader), input->promised, found);
}
