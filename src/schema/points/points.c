#include "schema/points/points.h"

#include "base/bits.h"
#include "schema/detect/sniff.h"

#include <ctype.h>

enum { MOST_DIGITS = 18 };

bool gc_points_check_end(gc_input *input, gc_error *error) {
    return gc_sniff_skip_padding(&input->reader, error) &&
           (gc_reader_is_exhausted(&input->reader) || gc_input_fail_excess(input, "bytes", error));
}

static gc_type written_type(gc_type type, gc_point_rules rules) {
    if (gc_is_float(type) && gc_type_width(type) < 4) return GC_F32;
    if (type == GC_I64 || type == GC_U64) return rules.has_64_bit_integers ? type : GC_F64;
    return type == GC_BOOL ? GC_U8 : type;
}

// Readers split a header at blanks, and some take no more than these characters.
static bool spell_name(const gc_output *output, const char *name, gc_buffer *spelled, gc_error *error) {
    const bool is_own = output->input->format == output->format;
    bool is_changed = false;
    for (const char *at = name; *at; at += gc_max(is_own ? 1 : gc_utf8_length(at, strlen(at)), 1)) {
        const bool is_plain = is_own || isalnum((unsigned char)*at) || strchr("_.-", *at);
        is_changed |= !is_plain;
        if (!gc_buffer_append(spelled, is_plain ? at : "_", 1, error)) return false;
    }
    if (is_changed)
        gc_warn(output->input->warnings, "the field '%s' is written as %s, which readers of %s can take",
                gc_show_string(name).text, gc_show((const char *)spelled->data, spelled->size).text,
                output->format->name);
    return true;
}

static bool add_written(gc_output *output, const gc_buffer *name, gc_field field, gc_error *error) {
    const char *text = (const char *)name->data;
    size_t item, items;
    if (name->size && gc_layout_find(&output->written, text, name->size, &item, &items) &&
        memcmp(gc_layout_item(&output->written, item).name, text, name->size) == 0)
        return gc_fail(
            error, GC_BAD_REQUEST,
            "two fields would be named '%s'; choose other fields with --select, or use --to npy or --to raw",
            gc_show(text, name->size).text);
    return gc_layout_add_field(&output->written, text, name->size, field, error);
}

// Where the format has no arrays, the items are named as pos_0, pos_1.
static bool add_field(gc_output *output, const char *name, gc_field field, bool has_arrays, gc_error *error) {
    gc_buffer spelled = {0};
    bool ok = spell_name(output, name, &spelled, error);
    const size_t stem = spelled.size, parts = has_arrays ? 1 : field.items;
    field.items /= parts;
    for (size_t k = 0; ok && k < parts; k++) {
        spelled.size = stem;
        ok = (parts == 1 || gc_buffer_printf(&spelled, error, "_%zu", k)) &&
             add_written(output, &spelled, field, error);
    }
    gc_buffer_release(&spelled);
    return ok;
}

static bool add_fields(gc_output *output, gc_point_rules rules, gc_error *error) {
    // A table's names are not part of its packed layout.
    const gc_layout *named = output->projection ? output->layout : &output->input->layout;
    const size_t items = gc_element_items(output->layout);
    const gc_field *field = GC_ITEMS(named->fields, const gc_field);
    output->recoding.from_size = gc_element_size(output->layout);
    for (size_t item = 0; item < items; field++) {
        if (!field->items) continue;
        if (named->row > 1 || !field->name)
            return gc_fail(
                error, GC_BAD_REQUEST, "%s needs a name for each field, and $%zu has none; %s", rules.name,
                item + 1,
                output->projection || item
                    ? "choose other fields with --select, or use --to npy or --to raw"
                    : "name the columns with --names, or a record's fields as in --type x:f32,y:f32,z:f32");
        const gc_type type = written_type(gc_layout_item(output->layout, item).type, rules);
        if (type == GC_OPAQUE)
            return gc_fail(error, GC_BAD_REQUEST,
                           "the field '%s' holds no plain number, so %s can't hold it; choose other fields "
                           "with --select, or use --to npy or --to raw",
                           gc_show_string(field->name).text, rules.name);
        if (!add_field(output, field->name, (gc_field){.type = type, .items = field->items}, rules.has_arrays,
                       error))
            return false;
        for (const size_t end = item + field->items; item < end; item++)
            if (!gc_recoding_add(&output->recoding, gc_layout_item(output->layout, item), type,
                                 gc_type_width(type), rules.big_endian, error))
                return false;
    }
    return true;
}

bool gc_points_open_writer(gc_output *output, gc_point_rules rules, gc_error *error) {
    if (!output->has_values)
        return gc_fail(error, GC_BAD_REQUEST,
                       "%s holds points, but no bare positions or flags; use --to text, --to npy or --to raw",
                       rules.name);
    output->is_text =
        output->input->format == output->format && output->input->decoder && !output->is_format_given;
    output->separator = ' ';
    output->largest_count = 0;
    for (size_t k = 0; !output->is_shared && k < gc_min(rules.count_digits, MOST_DIGITS); k++)
        output->largest_count = 10 * output->largest_count + 9;
    return rules.keeps_fields || add_fields(output, rules, error);
}

int gc_points_count_digits(const gc_output *output) {
    int digits = 0;
    for (uint64_t left = output->largest_count; left; left /= 10)
        digits++;
    return digits;
}
