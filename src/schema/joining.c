#include "schema/joining.h"

static const char *name_of(const gc_field *field) {
    return field->name ? field->name : "";
}

static bool have_same_names(const gc_layout *a, const gc_layout *b) {
    for (size_t item = 0; item < a->items && item < b->items; item++) {
        const gc_field ours = gc_layout_item(a, item), theirs = gc_layout_item(b, item);
        if (strcmp(name_of(&ours), name_of(&theirs)) != 0) return false;
    }
    return true;
}

// Dates in seconds and in days are equally opaque to a predicate, but not to NumPy.
static bool have_same_types(const gc_layout *a, const gc_layout *b) {
    if (!gc_layout_has_same_items(a, b)) return false;
    for (size_t item = 0; item < a->items; item++)
        if (gc_layout_item(a, item).type == GC_OPAQUE &&
            strcmp(gc_layout_item(a, item).opaque.type, gc_layout_item(b, item).opaque.type) != 0)
            return false;
    return true;
}

static bool is_plain_array(const gc_input *input) {
    return !input->format->difference && !input->format->family;
}

// NULL if nothing does.
static const char *what_differs(const gc_input *a, const gc_input *b) {
    if (!have_same_names(&a->layout, &b->layout)) return "header's list of names";
    if (gc_element_items(&a->layout) != gc_element_items(&b->layout)) return "number of fields";
    if (gc_input_is_text(a) != gc_input_is_text(b)) return "format";
    if (!have_same_types(&a->layout, &b->layout)) return "type";
    if (a->format != b->format) return is_plain_array(a) && is_plain_array(b) ? NULL : "format";
    return a->format->difference ? a->format->difference(a, b) : NULL;
}

bool gc_inputs_check_alike(const gc_input *first, const gc_input *later, gc_error *error) {
    const char *difference = what_differs(first, later);
    return !difference || gc_fail(error, GC_BAD_DATA,
                                  "%s: its %s differs from that of %s, so they can't be joined; give each "
                                  "input its own output with --output DIR/",
                                  gc_input_name(later), difference, gc_input_name(first));
}
