#include "run/together/names.h"

#include "base/bits.h"

#include <strings.h>

static const char *name_of(const gc_named_column *column) {
    return (const char *)column->name.data;
}

static bool check_names(const gc_columns *columns, gc_error *error) {
    for (size_t k = 0; k < gc_columns_count(columns); k++)
        for (size_t earlier = 0; earlier < k; earlier++) {
            const gc_named_column *a = gc_columns_at(columns, earlier), *b = gc_columns_at(columns, k);
            if (strcmp(name_of(a), name_of(b)) == 0)
                return gc_fail(
                    error, GC_BAD_REQUEST,
                    "%s and %s would both be named '%s'; give each its own with --names, as in --names a,b",
                    gc_container_name(a->config.input.container, a->array.member).text,
                    gc_container_name(b->config.input.container, b->array.member).text,
                    gc_show_string(name_of(a)).text);
        }
    return true;
}

bool gc_name_inputs(const gc_columns *columns, const char *list, gc_error *error) {
    gc_buffer entries = {0};
    bool ok = !list || gc_parse_field_list(list, "--names a,b", &entries, error);
    size_t named = 0;
    for (size_t k = 0; ok && k < gc_columns_count(columns); k++) {
        gc_named_column *column = gc_columns_at(columns, k);
        if (column->input && named++ < GC_COUNT(entries, gc_field_entry)) {
            const gc_name name = GC_ITEMS(entries, gc_field_entry)[named - 1].whole;
            ok = gc_buffer_printf(&column->name, error, "%.*s", (int)name.length, name.text);
        } else {
            ok = gc_array_stem(&column->array, &column->name, error);
        }
    }
    if (ok && list && named != GC_COUNT(entries, gc_field_entry))
        ok = gc_fail(
            error, GC_BAD_REQUEST,
            "with --together, --names is for the inputs, of which there are %zu; give a name for each",
            named);
    gc_buffer_release(&entries);
    return ok && check_names(columns, error);
}

bool gc_find_own_references(const gc_references *all, const gc_named_column *column, gc_own_references *own,
                            gc_error *error) {
    const size_t length = column->name.size;
    for (size_t k = 0; k < GC_COUNT(all->names, gc_name); k++) {
        const gc_name name = GC_ITEMS(all->names, const gc_name)[k];
        if (name.length < length || strncasecmp(name.text, name_of(column), length) != 0) continue;
        own->is_named_whole |= name.length == length;
        if (name.length <= length + 1 || name.text[length] != '.') continue;
        if (!gc_references_add_name_from(&own->fields,
                                         (gc_name){name.text + length + 1, name.length - length - 1, false},
                                         GC_ITEMS(all->origins, const gc_name_origin)[k], error))
            return false;
    }
    own->is_tested = own->is_named_whole || own->fields.names.size || (column->number == 0 && all->width > 0);
    return true;
}

// A row of any shape is one field. One of several records can't be tested.
static bool describe_row(const gc_layout *layout, gc_layout *row, gc_error *error) {
    gc_field field = gc_layout_item(layout, 0);
    const bool is_plain = layout->is_complex || (GC_COUNT(layout->fields, gc_field) == 1 &&
                                                 layout->size == layout->items * gc_field_width(&field));
    field.items = gc_element_items(layout);
    field.is_vector = true;
    if (!is_plain)
        field =
            (gc_field){.type = GC_OPAQUE, .items = 1, .opaque = {(uint32_t)gc_element_size(layout), "|V"}};
    const char *name = field.name && !layout->is_complex ? field.name : "";
    return gc_layout_add_field(row, name, strlen(name), field, error);
}

static bool add_column(gc_plan *plan, const gc_named_column *column, gc_error *error) {
    gc_input *input = column->input;
    const bool is_row =
        input->layout.items && (input->layout.row > 1 || (input->layout.row && input->layout.items == 1));
    gc_layout row = {0};
    const bool is_carried_text = gc_input_is_carried_text(input);
    const bool ok = (!is_carried_text || gc_input_bind(input, NULL, 0, NULL, error)) &&
                    (!is_row || describe_row(&input->layout, &row, error)) &&
                    gc_plan_add_column(plan, name_of(column),
                                       is_carried_text ? NULL
                                       : is_row        ? &row
                                                       : &input->layout,
                                       input->element_size, error);
    gc_layout_release(&row);
    return ok;
}

// A decoder lays out its own record, from the uses that are its own. Their items are numbered as in its
// layout, since it is the first column.
static bool bind_decoder(gc_input *input, gc_plan *plan, gc_error *error) {
    const gc_use *uses = GC_ITEMS(plan->tree.uses, const gc_use);
    gc_location *locations = GC_ITEMS(plan->locations, gc_location);
    const size_t count = GC_COUNT(plan->tree.uses, gc_use), items = gc_element_items(&input->layout);
    gc_buffer own = {0}, places = {0};
    bool ok = gc_buffer_reserve(&own, count * sizeof *uses, error) &&
              gc_buffer_reserve(&places, count * sizeof *locations, error);
    for (size_t k = 0; ok && k < count; k++)
        if (uses[k].item < items)
            ok = gc_buffer_append(&own, &uses[k], sizeof *uses, error);
        else if (uses[k].text_test)
            ok = gc_fail(error, GC_BAD_PREDICATE,
                         "%s holds numbers, but is tested as text; compare it as a number",
                         gc_show_string(gc_layout_item(&plan->names, uses[k].item).name).text);
    ok = ok && gc_input_bind(input, GC_ITEMS(own, const gc_use), GC_COUNT(own, gc_use),
                             GC_ITEMS(places, gc_location), error);
    for (size_t k = 0, next = 0; ok && k < count; k++)
        if (uses[k].item < items) locations[k] = GC_ITEMS(places, gc_location)[next++];
    GC_ITEMS(plan->row_sizes, size_t)[0] = input->element_size;
    gc_buffer_release(&own);
    gc_buffer_release(&places);
    return ok;
}

static bool bind_computed(const gc_named_column *column, gc_plan *plan, gc_error *error) {
    gc_input *input = column->input;
    if (!input || !gc_input_is_computed(input)) return true;
    const bool ok = gc_computed_bind_in_place(
        &input->computed, &input->layout, GC_ITEMS(plan->locations, const gc_location),
        GC_COUNT(plan->locations, gc_location), column->number, &input->element_size, error);
    GC_ITEMS(plan->row_sizes, size_t)[column->number] = input->element_size;
    return ok;
}

// A table that is only carried has no names for the message to list.
static void mention_tables(const gc_columns *columns, gc_error *error) {
    for (size_t k = 0; error->cause == GC_UNKNOWN_NAME && k < gc_columns_count(columns); k++) {
        const gc_named_column *column = gc_columns_at(columns, k);
        if (!column->input || !gc_input_is_carried_text(column->input) ||
            !gc_is_spreadsheet_name(column->array.path))
            continue;
        gc_error_append(error, "; write a column of %s as %s.NAME", gc_input_name(column->input),
                        gc_show_string(name_of(column)).text);
        return;
    }
}

bool gc_bind_columns(const gc_columns *columns, gc_job *job, gc_predicates predicates, gc_error *error) {
    for (size_t k = 0; k < gc_columns_count(columns); k++)
        if (gc_columns_at(columns, k)->input && !add_column(&job->plan, gc_columns_at(columns, k), error))
            return false;
    if (!job->plan.names.items && predicates.is_implied)
        return gc_fail(error, GC_BAD_REQUEST, "--together needs a test; give --pred or --mask");
    predicates.can_test_text = gc_input_is_text(&job->input) && !gc_input_is_carried_text(&job->input);
    if (predicates.can_test_text) predicates.decoded_items = gc_element_items(&job->input.layout);
    bool ok = gc_plan_parse(&job->plan, predicates, error) &&
              (!predicates.can_test_text || bind_decoder(&job->input, &job->plan, error));
    for (size_t k = 0; ok && k < gc_columns_count(columns); k++)
        ok = bind_computed(gc_columns_at(columns, k), &job->plan, error);
    mention_tables(columns, error);
    return ok;
}
