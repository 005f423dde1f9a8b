// Describes a layout as NumPy would, and writes the header.
#include "formats/npy/header.h"

#include "base/bits.h"

#include <inttypes.h>

static bool append_type(gc_npy *npy, const gc_field *field, bool is_complex, gc_error *error) {
    const gc_type type = field->type;
    if (*field->opaque.type) return gc_buffer_printf(&npy->descr, error, "'%s'", field->opaque.type);
    if (gc_is_f8(type)) return gc_buffer_printf(&npy->descr, error, "'<V1'");
    if (type == GC_BF16)
        return gc_fail(error, GC_BAD_REQUEST, "NumPy has no bf16 type; write it with --to raw or --to text");
    const size_t width = gc_type_width(type);
    const char *order = width == 1 ? "|" : field->big_endian ? ">" : "<";
    if (is_complex) return gc_buffer_printf(&npy->descr, error, "'%sc%zu'", order, 2 * width);
    return gc_buffer_printf(&npy->descr, error, "'%s%c%zu'", order, gc_type_name(type)[0], width);
}

// NumPy's own default, f0, f1..., with underscores if another field has taken it.
static bool append_default_name(gc_npy *npy, const gc_layout *layout, size_t number, gc_error *error) {
    const size_t start = npy->descr.size;
    size_t item, items;
    bool ok = gc_buffer_printf(&npy->descr, error, "f%zu", number);
    while (ok && gc_layout_find(layout, (const char *)npy->descr.data + start, npy->descr.size - start, &item,
                                &items))
        ok = gc_buffer_append(&npy->descr, "_", 1, error);
    return ok;
}

static bool append_name(gc_npy *npy, const char *name, gc_error *error) {
    bool ok = true;
    for (size_t length; ok && *name; name += gc_max(length, 1)) {
        length = gc_utf8_length(name, strlen(name));
        npy->is_utf8 |= length > 1;
        const bool is_plain = length > 1 || (length == 1 && *name >= ' ' && *name != '\'' && *name != '\\');
        ok = is_plain ? gc_buffer_append(&npy->descr, name, length, error)
                      : gc_buffer_printf(&npy->descr, error, "\\x%02x", (unsigned char)*name);
    }
    return ok;
}

static bool append_padding(gc_npy *npy, size_t size, gc_error *error) {
    return size == 0 || gc_buffer_printf(&npy->descr, error, "('', '|V%zu'), ", size);
}

bool gc_npy_describe(const gc_layout *layout, bool drops_lone_name, gc_npy *npy, gc_error *error) {
    const gc_field *fields = GC_ITEMS(layout->fields, const gc_field);
    const size_t count = GC_COUNT(layout->fields, gc_field);
    npy->axes = 1;
    if (layout->row) npy->shape[npy->axes++] = layout->row;
    if (layout->is_complex) return append_type(npy, fields, true, error);
    if (count == 1 && (!fields->name || drops_lone_name) &&
        layout->size == fields->items * gc_field_width(fields)) {
        if (fields->items > 1 || fields->is_array) npy->shape[npy->axes++] = fields->items;
        return append_type(npy, fields, false, error);
    }

    bool ok = gc_buffer_append(&npy->descr, "[", 1, error);
    size_t end = 0;
    for (size_t k = 0; ok && k < count; k++) {
        const gc_field *field = &fields[k];
        ok = append_padding(npy, field->offset - end, error) &&
             gc_buffer_append(&npy->descr, "('", 2, error) &&
             (field->name ? append_name(npy, field->name, error)
                          : append_default_name(npy, layout, k, error)) &&
             gc_buffer_append(&npy->descr, "', ", 3, error) && append_type(npy, field, false, error) &&
             ((field->items == 1 && !field->is_array) ||
              gc_buffer_printf(&npy->descr, error, ", (%zu,)", field->items)) &&
             gc_buffer_append(&npy->descr, "), ", 3, error);
        end = field->offset + field->items * gc_field_width(field);
    }
    return ok && append_padding(npy, layout->size - end, error) &&
           gc_buffer_append(&npy->descr, "]", 1, error);
}

static bool format_dictionary(const gc_npy *npy, gc_buffer *text, gc_error *error) {
    enum { MOST_DIGITS = 21 }; // as NumPy leaves room for
    bool ok = gc_buffer_printf(text, error, "{'descr': %.*s, 'fortran_order': False, 'shape': (",
                               (int)npy->descr.size, (const char *)npy->descr.data);
    const size_t before_length = text->size;
    ok = ok && (!npy->axes || gc_buffer_printf(text, error, "%" PRIu64, npy->shape[0]));
    const int spare = MOST_DIGITS - (int)(text->size - before_length);
    for (size_t axis = 1; ok && axis < npy->axes; axis++)
        ok = gc_buffer_printf(text, error, ", %" PRIu64, npy->shape[axis]);
    return ok && gc_buffer_printf(text, error, "%s), }%*s", npy->axes == 1 ? "," : "", spare, "");
}

bool gc_npy_format_header(const gc_npy *npy, gc_buffer *header, gc_error *error) {
    enum { MAGIC_AND_VERSION = 8, ALIGNMENT = 64 };
    gc_buffer dictionary = {0};
    bool ok = format_dictionary(npy, &dictionary, error);
    const uint8_t version = npy->is_utf8 ? 3 : dictionary.size > UINT16_MAX - ALIGNMENT ? 2 : 1;
    const size_t length_size = version == 1 ? 2 : 4, start = MAGIC_AND_VERSION + length_size;
    ok = ok && gc_buffer_reset(header, gc_round_up(start + dictionary.size + 1, ALIGNMENT), error);
    if (ok) {
        memset(header->data, ' ', header->size);
        memcpy(header->data, (const uint8_t[]){0x93, 'N', 'U', 'M', 'P', 'Y', version, 0}, MAGIC_AND_VERSION);
        gc_store_bits(header->data + MAGIC_AND_VERSION, header->size - start, length_size, false);
        memcpy(header->data + start, dictionary.data, dictionary.size);
        header->data[header->size - 1] = '\n';
    }
    gc_buffer_release(&dictionary);
    return ok;
}
