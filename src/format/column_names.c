#include "format/column_names.h"

#include "format/field_list.h"

static bool check_columns(const gc_input *input, size_t names, gc_error *error) {
    const gc_layout *layout = &input->layout;
    for (size_t k = 0; k < GC_COUNT(layout->fields, gc_field); k++)
        if (GC_ITEMS(layout->fields, gc_field)[k].name)
            return gc_fail_with_hint(error, GC_BAD_REQUEST, GC_HINT_OMIT_NAMES,
                                     "%s: the fields have names already", gc_input_name(input));
    const size_t columns = gc_element_items(layout);
    const bool is_flat_array = columns == 1 && gc_input_is_packed(input);
    return columns == names ||
           gc_fail_with_hint(
               error, GC_BAD_REQUEST, is_flat_array ? GC_HINT_NAMES_NEED_ROWS : GC_HINT_COUNT_NAMES,
               "%s: there %s %zu column%s, but %zu name%s", gc_input_name(input), columns == 1 ? "is" : "are",
               columns, columns == 1 ? "" : "s", names, names == 1 ? "" : "s");
}

static bool add_name(gc_layout *named, gc_name name, gc_field item, gc_error *error) {
    size_t first, items;
    named->size = item.offset;
    return gc_layout_add_field(named, name.text, name.length, item, error) &&
           (gc_layout_find(named, name.text, name.length, &first, &items) == 1 ||
            gc_fail(error, GC_BAD_REQUEST, "two columns are named '%s'; give each its own name",
                    gc_show(name.text, name.length).text));
}

static bool name_columns(gc_input *input, const gc_field_entry *names, size_t count, gc_error *error) {
    gc_layout named = {0};
    bool ok = check_columns(input, count, error);
    for (size_t k = 0; ok && k < count; k++)
        ok = add_name(&named, names[k].whole, gc_layout_item(&input->layout, k), error);
    named.size = gc_element_size(&input->layout);
    named.row = input->layout.row > 0; // a row has become one record, but is still written as a row
    gc_layout_release(ok ? &input->layout : &named);
    if (ok) input->layout = named;
    return ok;
}

bool gc_open_with_names(gc_input *input, const gc_open_request *request, gc_error *error) {
    gc_input_options options = *request->options;
    if (input->format->takes_text_options) {
        if (options.text.header == GC_HEADER_YES)
            return gc_fail_with_hint(error, GC_BAD_REQUEST, GC_HINT_NAMES_OR_HEADER,
                                     "%s: the columns can't be named both by a header and by a list",
                                     gc_input_name(input));
        options.text.header = GC_HEADER_NO;
    }
    options.rows = true;
    gc_buffer names = {0};
    bool ok = gc_parse_field_list(options.names, GC_HINT_SPELL_NAMES, &names, error);
    gc_open_request by_rows = *request;
    by_rows.options = &options;
    by_rows.name_count = GC_COUNT(names, gc_field_entry);
    ok = ok && input->format->open(input, &by_rows, error) &&
         name_columns(input, GC_ITEMS(names, gc_field_entry), by_rows.name_count, error);
    gc_buffer_release(&names);
    return ok;
}
