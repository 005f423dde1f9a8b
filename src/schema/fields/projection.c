#include "schema/fields/projection.h"

#include "base/bits.h"

#include <stdio.h>

static bool is_built_in(const gc_field_entry *entry) {
    return gc_entry_is(entry, "x") || gc_entry_is(entry, "i") || gc_entry_is(entry, "coords");
}

// As cut takes them, "2" and "1-3" would be looked for as names, and might be found in a row of data.
static bool check_not_a_number(const gc_field_entry *entry, gc_error *error) {
    const gc_name name = entry->whole;
    return entry->is_quoted || strspn(name.text, "0123456789-") < name.length ||
           gc_fail(error, GC_BAD_REQUEST,
                   "'%s' could be a field's name or its number; write numbers as in --select '$1,$3', and "
                   "such a name as '`2024`'",
                   gc_show(name.text, name.length).text);
}

static bool parse_lists(gc_field_lists lists, gc_buffer *entries, gc_error *error) {
    for (size_t k = 0; k < lists.count; k++)
        if (!gc_parse_field_list(lists.texts[k],
                                 "--select 'i,$2,mass', where the quotes keep the shell from taking $2",
                                 entries, error))
            return false;
    return true;
}

static bool add_reference(const gc_field_entry *entry, gc_references *references, gc_error *error) {
    if (entry->column != SIZE_MAX)
        return references->width = gc_max(references->width, entry->column + 1), true;
    gc_name name = entry->whole;
    name.is_optional = is_built_in(entry);
    return gc_entry_is(entry, "index()") || gc_entry_is(entry, "coords()") ||
           (check_not_a_number(entry, error) && gc_references_add_name(references, name, error));
}

bool gc_projection_find_references(gc_field_lists lists, gc_references *references, gc_error *error) {
    gc_buffer entries = {0};
    bool ok = parse_lists(lists, &entries, error);
    for (size_t k = 0; ok && k < GC_COUNT(entries, gc_field_entry); k++)
        ok = add_reference(GC_ITEMS(entries, gc_field_entry) + k, references, error);
    gc_buffer_release(&entries);
    return ok;
}

static bool is_position(const gc_field_entry *entry, const gc_layout *layout) {
    return gc_entry_is(entry, "index()") ||
           (gc_entry_is(entry, "i") && strcmp(gc_position_name(layout), "i") == 0);
}

// A nested record or a complex number has no field of its own, but those called "name.part".
static bool is_part_of(const char *own, gc_name name) {
    return own && strncmp(own, name.text, name.length) == 0 && own[name.length] == '.';
}

static bool hides_coords(const gc_layout *layout) {
    const gc_name name = {.text = "coords", .length = strlen("coords")};
    size_t item, items;
    for (size_t k = 0; k < GC_COUNT(layout->fields, gc_field); k++)
        if (is_part_of(GC_ITEMS(layout->fields, const gc_field)[k].name, name)) return true;
    return gc_layout_find(layout, name.text, name.length, &item, &items) > 0;
}

static bool is_coords(const gc_field_entry *entry, const gc_layout *layout) {
    return gc_entry_is(entry, "coords()") || (gc_entry_is(entry, "coords") && !hides_coords(layout));
}

bool gc_lists_choose_only_positions(gc_field_lists lists, const gc_layout *layout, gc_error *error) {
    gc_buffer entries = {0};
    bool are_positions = lists.count > 0;
    parse_lists(lists, &entries, error);
    for (size_t k = 0; k < GC_COUNT(entries, gc_field_entry); k++)
        are_positions &= is_position(GC_ITEMS(entries, gc_field_entry) + k, layout) ||
                         is_coords(GC_ITEMS(entries, gc_field_entry) + k, layout);
    gc_buffer_release(&entries);
    return are_positions;
}

static bool has_exact_name(const gc_layout *layout, const char *name) {
    size_t item, items;
    return gc_layout_find(layout, name, strlen(name), &item, &items) &&
           strcmp(gc_layout_item(layout, item).name, name) == 0;
}

// No format allows a name twice, so a second use goes without.
static bool add_field(gc_projection *p, const char *name, gc_field field, gc_origin origin, gc_error *error) {
    const size_t length = name && !has_exact_name(&p->layout, name) ? strlen(name) : 0;
    p->layout.is_complex = false;
    if (!gc_layout_add_field(&p->layout, length ? name : "", length, field, error)) return false;
    if (field.type == GC_NUMBER) p->layout.size += sizeof(double);
    if (p->layout.size > 2 * (size_t)GC_MAX_RECORD)
        return gc_fail(error, GC_BAD_REQUEST, "the chosen fields pass the limit of 32 MiB; choose fewer");
    return gc_buffer_append(&p->origins, &origin, sizeof origin, error);
}

static bool add_position(gc_projection *p, gc_error *error) {
    p->has_position = true;
    return add_field(p, gc_position_name(p->named), (gc_field){.type = GC_I64, .items = 1},
                     (gc_origin){GC_POSITION, 0}, error);
}

static const char *coords_name(const gc_projection *p) {
    return hides_coords(p->named) ? "coordinates" : "coords";
}

static bool add_coords(gc_projection *p, gc_error *error) {
    p->has_position = true;
    const gc_field field = {.type = GC_I64, .is_array = true, .items = p->shape.lengths ? p->shape.axes : 1};
    return add_field(p, coords_name(p), field, (gc_origin){GC_POSITION, 0}, error);
}

// The items must belong to one field, and to one item of it if the projection is exact.
static bool add_items(gc_projection *p, const char *name, size_t first, size_t items, gc_error *error) {
    gc_field field = gc_layout_item(p->stored, first);
    field.items = items;
    if (p->is_exact && gc_layout_item(p->named, first).type == GC_NUMBER) field.type = GC_NUMBER;
    p->width = gc_max(p->width, first + items);
    return add_field(p, name, field, (gc_origin){first, field.offset}, error);
}

// One item of a sub-array is named as pos_1, which any format can hold.
bool gc_projection_add_item(gc_projection *p, size_t item, gc_error *error) {
    const char *name = gc_layout_item(p->named, item).name;
    size_t first = item, items = 1;
    if (!name) return add_items(p, gc_element_items(p->named) == 1 ? "x" : NULL, item, 1, error);
    if (gc_layout_find(p->named, name, strlen(name), &first, &items) != 1 || items == 1)
        return add_items(p, name, item, 1, error);
    gc_buffer full = {0};
    const bool ok = gc_buffer_printf(&full, error, "%s_%zu%c", name, item - first, '\0') &&
                    add_items(p, (const char *)full.data, item, 1, error);
    gc_buffer_release(&full);
    return ok;
}

static bool add_whole_field(gc_projection *p, const char *name, size_t first, size_t items, gc_error *error) {
    if (!p->is_exact) return add_items(p, name, first, items, error);
    for (size_t item = first; item < first + items; item++)
        if (!gc_projection_add_item(p, item, error)) return false;
    return true;
}

static bool add_element(gc_projection *p, gc_error *error) {
    const gc_layout *named = p->named;
    const gc_field *fields = GC_ITEMS(named->fields, const gc_field);
    const size_t count = GC_COUNT(named->fields, gc_field), items = gc_element_items(named);
    const bool is_first = gc_projection_count(p) == 0;
    p->has_whole_element = true;
    if (count == 1 && !fields->name && named->size == fields->items * gc_field_width(fields))
        return add_whole_field(p, "x", 0, items, error);
    for (size_t item = 0, k = 0; item < items; item += fields[k].items, k = (k + 1) % count)
        if (!add_whole_field(p, fields[k].name, item, fields[k].items, error)) return false;
    p->layout.is_complex = is_first && named->is_complex && named->row <= 1;
    return true;
}

static bool refuse(const gc_projection *p, const char *problem, gc_name name, gc_error *error) {
    return gc_fail(error, GC_BAD_REQUEST,
                   "%s '%s'; the fields are %s; give --select some of those, or index() for the position",
                   problem, gc_show(name.text, name.length).text, gc_layout_list_names(p->named).text);
}

static bool add_parts(gc_projection *p, gc_name name, gc_error *error) {
    const gc_field *fields = GC_ITEMS(p->named->fields, const gc_field);
    const size_t before = gc_projection_count(p);
    for (size_t k = 0, item = 0; k < GC_COUNT(p->named->fields, gc_field); item += fields[k++].items) {
        const char *own = fields[k].name;
        if (is_part_of(own, name) && p->named->row <= 1 &&
            !add_whole_field(p, own, item, fields[k].items, error))
            return false;
    }
    return gc_projection_count(p) > before || refuse(p, "no field is named", name, error);
}

static bool add_entry(gc_projection *p, const gc_field_entry *entry, gc_error *error) {
    if (is_position(entry, p->named)) return add_position(p, error);
    if (is_coords(entry, p->named)) return add_coords(p, error);
    if (entry->column != SIZE_MAX)
        return entry->column < gc_element_items(p->named)
                   ? gc_projection_add_item(p, entry->column, error)
                   : refuse(p, "there is no field", entry->whole, error);
    // A column of a table may itself be called "pos[0]".
    size_t first, items, subscript = entry->is_quoted ? entry->subscript : SIZE_MAX;
    size_t matches = gc_layout_find(p->named, entry->whole.text, entry->whole.length, &first, &items);
    if (!matches && entry->subscript != SIZE_MAX) {
        matches = gc_layout_find(p->named, entry->stem.text, entry->stem.length, &first, &items);
        subscript = entry->subscript;
    }
    if (matches > 1) return refuse(p, "several fields are named", entry->stem, error);
    if (!matches) return gc_entry_is(entry, "x") ? add_element(p, error) : add_parts(p, entry->whole, error);

    const char *name = gc_layout_item(p->named, first).name;
    if (gc_entry_is(entry, "i") && *name != 'i')
        return gc_fail(error, GC_BAD_REQUEST,
                       "the chosen i could be the field I or the position; write I, or index()");
    if (subscript == SIZE_MAX) return add_whole_field(p, name, first, items, error);
    return subscript < items
               ? gc_projection_add_item(p, first + subscript, error)
               : gc_fail(error, GC_BAD_REQUEST, "'%s' has %zu item%s; choose one from [0] to [%zu]",
                         gc_show_string(name).text, items, items == 1 ? "" : "s", items - 1);
}

bool gc_projection_add_lists(gc_projection *p, gc_field_lists lists, gc_error *error) {
    gc_buffer entries = {0};
    bool ok = parse_lists(lists, &entries, error);
    for (size_t k = 0; ok && k < GC_COUNT(entries, gc_field_entry); k++)
        ok = add_entry(p, GC_ITEMS(entries, gc_field_entry) + k, error);
    gc_buffer_release(&entries);
    return ok;
}

void gc_projection_release(gc_projection *p) {
    gc_layout_release(&p->layout);
    gc_buffer_release(&p->origins);
}

size_t gc_projection_source(const gc_projection *p, size_t item) {
    const size_t field = gc_layout_field_of(&p->layout, &item);
    const size_t first = gc_projection_origin(p, field).item;
    return first == GC_POSITION ? first : first + item;
}

bool gc_projection_append_heading(const gc_projection *p, size_t item, char separator,
                                  bool is_for_spreadsheet, gc_buffer *line, gc_error *error) {
    size_t axis = item;
    if (!gc_projection_field(p, gc_layout_field_of(&p->layout, &axis))->is_array)
        return gc_append_heading(p->named, gc_projection_source(p, item), separator, is_for_spreadsheet, line,
                                 error);
    char label[48];
    snprintf(label, sizeof label, "%s[%zu]", coords_name(p), axis);
    return gc_append_cell(label, separator, line, error);
}
