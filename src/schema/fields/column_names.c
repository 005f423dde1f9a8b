#include "schema/fields/column_names.h"

static bool check_columns(const gc_layout *layout, size_t names, bool is_packed, const char *input_name,
                          gc_error *error) {
    for (size_t k = 0; k < GC_COUNT(layout->fields, gc_field); k++)
        if (GC_ITEMS(layout->fields, gc_field)[k].name)
            return gc_fail(error, GC_BAD_REQUEST, "%s: the fields have names already; leave out --names",
                           input_name);
    const size_t columns = gc_element_items(layout);
    const bool is_flat_array = columns == 1 && is_packed;
    return columns == names ||
           gc_fail(
               error, GC_BAD_REQUEST, "%s: there %s %zu column%s, but %zu name%s; %s", input_name,
               columns == 1 ? "is" : "are", columns, columns == 1 ? "" : "s", names, names == 1 ? "" : "s",
               is_flat_array ? "--names needs rows: a 2-D array, or raw input with a --type such as 'f32[4]'"
                             : "give --names one for each");
}

static bool add_name(gc_layout *named, gc_name name, gc_field item, gc_error *error) {
    size_t first, items;
    named->size = item.offset;
    return gc_layout_add_field(named, name.text, name.length, item, error) &&
           (gc_layout_find(named, name.text, name.length, &first, &items) == 1 ||
            gc_fail(error, GC_BAD_REQUEST, "two columns are named '%s'; give each its own name",
                    gc_show(name.text, name.length).text));
}

bool gc_name_columns(gc_layout *layout, const gc_field_entry *names, size_t count, bool is_packed,
                     const char *input_name, gc_error *error) {
    gc_layout named = {0};
    bool ok = check_columns(layout, count, is_packed, input_name, error);
    for (size_t k = 0; ok && k < count; k++)
        ok = add_name(&named, names[k].whole, gc_layout_item(layout, k), error);
    named.size = gc_element_size(layout);
    named.row = layout->row > 0; // a row has become one record, but is still written as a row
    gc_layout_release(ok ? layout : &named);
    if (ok) *layout = named;
    return ok;
}
