// The header holds every tensor's size, so the tensors wait until the last has ended. Those of wider types
// go first, which aligns them all, since no gaps are allowed.
#include "formats/safetensors/safetensors.h"

#include "base/bits.h"
#include "io/spool.h"
#include "schema/output.h"

#include <inttypes.h>

enum { WIDEST = 8 };

// NULL unless the record is one field of numbers, or a complex one.
static const char *type_name_of(const gc_layout *layout) {
    const gc_field *field = GC_ITEMS(layout->fields, const gc_field);
    const bool is_plain =
        GC_COUNT(layout->fields, gc_field) == 1 && layout->size == field->items * gc_field_width(field);
    return is_plain || layout->is_complex ? gc_safetensors_type_name(field->type, layout->is_complex) : NULL;
}

static bool open_member(gc_output *output, gc_error *error) {
    const gc_layout *layout = output->layout;
    if (!type_name_of(layout))
        return gc_fail(error, GC_BAD_DATA,
                       "%s: safetensors has no type for this array, as for no records, strings, dates or "
                       "complex128; write it with --to npz",
                       gc_input_name(output->input));
    const gc_field item = gc_layout_item(layout, 0);
    if (!item.big_endian) return true;
    // All items are alike, so the bytes are swapped one item at a time.
    output->recoding.from_size = gc_type_width(item.type);
    return gc_recoding_add(&output->recoding, item, item.type, gc_type_width(item.type), false, error);
}

static bool append_name(const gc_entry *entry, gc_buffer *json, gc_error *error) {
    bool is_valid = strcmp(entry->name, GC_METADATA_KEY) != 0, ok = gc_buffer_append(json, "\"", 1, error);
    const char *at = entry->name;
    for (size_t length, left = strlen(at); ok && is_valid && left; at += length, left -= length) {
        length = gc_utf8_length(at, left);
        is_valid = length > 0;
        ok = (uint8_t)*at < ' ' || *at == '"' || *at == '\\' ? gc_buffer_printf(json, error, "\\u%04x", *at)
                                                             : gc_buffer_append(json, at, length, error);
    }
    return ok && (is_valid ||
                  gc_fail(error, GC_BAD_DATA,
                          "%s: a tensor can't be named '%s'; rename the array, or write it with --to npz",
                          entry->archive->sink->name.text, gc_show_string(entry->name).text));
}

// All but the offsets. The type's name is one of the table's, or has been checked.
static bool describe(gc_entry *entry, const char *type, gc_shape shape, gc_error *error) {
    gc_buffer *json = &entry->description;
    bool ok = append_name(entry, json, error) &&
              gc_buffer_printf(json, error, "\":{\"dtype\":\"%s\",\"shape\":[", type);
    for (size_t axis = 0; ok && axis < shape.axes; axis++)
        ok = gc_buffer_printf(json, error, "%s%" PRIu64, axis ? "," : "", shape.lengths[axis]);
    return ok && gc_buffer_printf(json, error, "],");
}

static bool end_member(gc_entry *entry, const gc_output *output, gc_error *error) {
    const gc_layout *layout = output->layout;
    const gc_field *field = GC_ITEMS(layout->fields, const gc_field);
    const gc_shape row = gc_output_has_whole_elements(output) ? output->input->row_shape : (gc_shape){0};
    uint64_t lengths[GC_MAX_AXES + 1] = {output->count};
    size_t axes = !output->is_scalar;
    for (size_t axis = 0; axis < row.axes; axis++)
        lengths[axes++] = row.lengths[axis];
    if (!row.axes && layout->row) lengths[axes++] = layout->row;
    if (field->items > 1) lengths[axes++] = field->items;
    entry->alignment = gc_type_width(field->type) << layout->is_complex;
    return describe(entry, type_name_of(layout), (gc_shape){lengths, axes}, error);
}

static bool copy_member(gc_entry *entry, gc_container *from, const gc_member *member, gc_error *error) {
    const char *unknown = member->unreadable_type;
    if (unknown && unknown[strspn(unknown, "ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_")])
        return gc_container_check_readable(from, member, error);
    if (!unknown) entry->alignment = gc_type_width(member->type) << member->is_complex;
    return describe(entry, unknown ? unknown : gc_safetensors_type_name(member->type, member->is_complex),
                    (gc_shape){member->shape, member->axes}, error) &&
           gc_entry_copy(entry, &(gc_buffer){0}, &from->reader, member->extent, error);
}

static bool list_by_alignment(const gc_archive *archive, gc_buffer *list, gc_error *error) {
    for (size_t alignment = WIDEST; alignment; alignment /= 2)
        for (size_t k = 0; k < gc_archive_entry_count(archive); k++) {
            const gc_entry *entry = gc_archive_entry(archive, k);
            if (entry->alignment == alignment && !gc_buffer_append(list, &entry, sizeof(gc_entry *), error))
                return false;
        }
    return true;
}

static bool format_header(const gc_archive *archive, const gc_entry *const *entries, gc_buffer *header,
                          gc_error *error) {
    const gc_buffer *metadata = &archive->metadata;
    bool ok = gc_buffer_printf(header, error, "%*s{", LENGTH_SIZE, "") &&
              (!metadata->size || gc_buffer_printf(header, error, "\"" GC_METADATA_KEY "\":%.*s",
                                                   (int)metadata->size, (const char *)metadata->data));
    uint64_t offset = 0;
    for (size_t k = 0; ok && k < gc_archive_entry_count(archive); offset += entries[k++]->size)
        ok = gc_buffer_printf(header, error, "%s%s\"data_offsets\":[%" PRIu64 ",%" PRIu64 "]}",
                              k || metadata->size ? "," : "", (const char *)entries[k]->description.data,
                              offset, offset + entries[k]->size);
    if (!ok || !gc_buffer_printf(header, error, "}%*s", (int)(WIDEST - 1 - header->size % WIDEST), ""))
        return false;
    gc_store_bits(header->data, header->size - LENGTH_SIZE, LENGTH_SIZE, false);
    return header->size - LENGTH_SIZE <= MAX_HEADER ||
           gc_fail(error, GC_BAD_DATA,
                   "%s: the safetensors header would pass the limit of 100 MB; write it with --to npz",
                   archive->sink->name.text);
}

static bool finish(gc_archive *archive, gc_error *error) {
    gc_buffer list = {0}, header = {0};
    bool ok = list_by_alignment(archive, &list, error);
    const gc_entry *const *entries = GC_ITEMS(list, const gc_entry *);
    ok = ok && format_header(archive, entries, &header, error) &&
         gc_sink_write(archive->sink, header.data, header.size, error);
    for (size_t k = 0; ok && k < gc_archive_entry_count(archive); k++)
        ok = gc_spool_copy(entries[k]->spool, entries[k]->offset, entries[k]->size, archive->sink, error);
    gc_buffer_release(&list);
    gc_buffer_release(&header);
    return ok;
}

const gc_writer gc_safetensors_writer = {
    .open = open_member,
    .archive =
        &(const gc_archive_writer){.end_member = end_member, .copy_member = copy_member, .finish = finish}};
