// NumPy's .npy format: a header, and then packed elements.
#include "formats/npy/fortran.h"
#include "io/spool.h"
#include "schema/detect/sniff.h"
#include "schema/output.h"

#include <stdio.h>
#include <stdlib.h>

static bool transpose(gc_input *input, const gc_npy *npy, gc_error *error) {
    gc_reader *reader = &input->reader;
    if (!gc_spool_reader(reader, error)) return false;
    const uint64_t found = (reader->source->size - reader->position) / gc_element_size(&input->layout);
    return found < input->promised ? gc_input_fail_cut_short(input, found, error)
                                   : gc_fortran_stack(reader, npy, input->layout.size, error);
}

// NumPy has no bf16 or 8-bit floats, so JAX and ml_dtypes save them as bytes of no type. NULL for other
// arrays.
static const char *advice_for_plain_bytes(const gc_npy *npy, const gc_layout *layout) {
    const bool is_plain = *npy->descr.data != '[' && gc_layout_has(layout, GC_OPAQUE);
    return is_plain ? gc_advice_for_untyped((const char *)npy->descr.data, npy->descr.size) : NULL;
}

static bool has_plain_bytes(gc_reader *reader, bool *has, gc_error *error) {
    gc_npy npy = {.takes = GC_NPY_OBJECTS};
    gc_layout layout = {0};
    const bool ok = gc_npy_peek_header(reader, &npy, &layout, &(size_t){0}, error);
    *has = ok && advice_for_plain_bytes(&npy, &layout);
    gc_buffer_release(&npy.descr);
    gc_layout_release(&layout);
    return ok;
}

static bool apply_type(gc_input *input, gc_npy *npy, const gc_layout *type, gc_error *error) {
    if (gc_layout_has_same_items(type, &input->layout)) return true;
    const char *advice = advice_for_plain_bytes(npy, &input->layout);
    const gc_field given = gc_layout_item(type, 0);
    if (!advice || type->size != input->layout.size || type->size != gc_type_width(given.type) ||
        (given.type != GC_BF16 && !gc_is_f8(given.type)))
        return gc_fail(error, GC_BAD_REQUEST, "%s: this array holds %s, which is not the type given; %s",
                       gc_input_name(input), gc_show((const char *)npy->descr.data, npy->descr.size).text,
                       advice ? advice : "leave --type out");
    // NumPy can't load the '<f1' that it writes for f8e5m2.
    if (gc_is_f8(given.type)) {
        npy->descr.size = 0;
        if (!gc_buffer_printf(&npy->descr, error, "'<V1'")) return false;
    }
    gc_layout_release(&input->layout);
    return gc_layout_add_field(&input->layout, "", 0,
                               (gc_field){.type = given.type, .big_endian = given.big_endian, .items = 1},
                               error);
}

static bool describe_member(gc_input *input, const gc_member *member, gc_npy *npy, gc_error *error) {
    gc_field field = {.type = member->type, .items = 1};
    if (field.type == GC_BF16) field.opaque = (gc_opaque){2, "<V2"};
    input->layout.is_complex = member->is_complex;
    const bool ok = (member->is_complex ? gc_layout_add_complex : gc_layout_add_field)(&input->layout, "", 0,
                                                                                       field, error) &&
                    gc_npy_describe(&input->layout, false, npy, error);
    npy->axes = member->axes;
    memcpy(npy->shape, member->shape, member->axes * sizeof *member->shape);
    return ok;
}

static bool read_header(gc_input *input, const gc_member *member, gc_npy *npy, gc_error *error) {
    if (member && member->shape) return describe_member(input, member, npy, error);
    if (member && !gc_reader_peek_all(&input->reader, GC_SNIFFED_BYTES, error)) return false;
    if (gc_sniff_starts_with(&input->reader, gc_npy_format.magic))
        return gc_npy_read_header(&input->reader, npy, &input->layout, error);
    return gc_fail(error, GC_BAD_DATA, "%s: this does not start as an npy file does; %s",
                   gc_input_name(input), member ? "copy or save the archive again" : "leave out --from npy");
}

static bool open_npy(gc_input *input, const gc_open_request *request, gc_error *error) {
    gc_npy *npy = input->state = gc_allocate(1, sizeof *npy, error);
    if (!npy) return false;
    npy->takes = request->options->is_carried ? GC_NPY_STRINGS : GC_NPY_NUMBERS;
    if (!read_header(input, request->options->member, npy, error)) return false;
    if (request->type && !apply_type(input, npy, request->type, error)) return false;
    input->type_advice = advice_for_plain_bytes(npy, &input->layout);
    input->shape = (gc_shape){npy->shape, npy->axes};
    input->promised = gc_npy_count(npy, 0);
    const bool names_columns = request->references->width > 0;
    const bool reduces = request->references->has_vectors &&
                         (input->layout.is_complex || !gc_layout_has_names(&input->layout));
    const bool wants_rows =
        request->options->rows || reduces ? npy->axes >= 2 : names_columns && npy->axes == 2;
    if (wants_rows && !gc_input_take_rows(input, 1, GC_UNLIMITED, error)) return false;
    if (!wants_rows && npy->axes > 1) input->unwritten = "its shape";
    return !gc_fortran_needs_transposing(npy) || transpose(input, npy, error);
}

static bool describe_order(const gc_input *input, gc_buffer *details, gc_error *error) {
    return !gc_fortran_needs_transposing(input->state) || gc_buffer_printf(details, error, "Fortran order");
}

static void close_npy(void *state) {
    gc_buffer_release(&((gc_npy *)state)->descr);
    free(state);
}

// Elements that came from an npy file keep its own spelling of their type, which says more than a layout can.
static bool describe(const gc_output *output, gc_npy *npy, gc_error *error) {
    const gc_input *input = output->input;
    if (!gc_output_has_whole_elements(output) || input->format != &gc_npy_format)
        return gc_npy_describe(output->layout, output->projection != NULL, npy, error);
    const gc_npy *original = input->state;
    *npy = *original;
    npy->descr = (gc_buffer){0};
    npy->axes = 1 + input->row_shape.axes;
    for (size_t axis = 1; axis < npy->axes; axis++)
        npy->shape[axis] = input->row_shape.lengths[axis - 1];
    return gc_buffer_append(&npy->descr, original->descr.data, original->descr.size, error);
}

static bool format_header(const gc_output *output, uint64_t count, gc_buffer *header, gc_error *error) {
    gc_npy npy = {0};
    bool ok = describe(output, &npy, error);
    npy.shape[0] = count;
    if (output->is_scalar) npy.axes = 0;
    ok = ok && gc_npy_format_header(&npy, header, error);
    gc_buffer_release(&npy.descr);
    return ok;
}

const gc_format gc_npy_format = {
    .name = "npy",
    .extensions = {"npy"},
    .magic = "\x93NUMPY",
    .lacks_type = has_plain_bytes,
    .open = open_npy,
    .close = close_npy,
    .describe = describe_order,
    .writer = &(const gc_writer){.states_count = true, .format_header = format_header}};
