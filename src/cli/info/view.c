#include "cli/info/view.h"

#include <stdio.h>

static const char *order_of(const gc_field *field) {
    return field->big_endian && gc_field_width(field) > 1 ? "be" : "";
}

gc_type_text gc_spell_field_type(const gc_field *field) {
    gc_type_text spelled = {""};
    if (field->type == GC_OPAQUE)
        snprintf(spelled.text, sizeof spelled.text, "%s", *field->opaque.type ? field->opaque.type : "|V1");
    else if (field->type != GC_NUMBER)
        snprintf(spelled.text, sizeof spelled.text, "%s%s", gc_type_name(field->type), order_of(field));
    return spelled;
}

gc_type_text gc_spell_plain_type(const gc_layout *layout) {
    gc_type_text spelled = {""};
    if (!layout->items || layout->row) return spelled;
    const gc_field first = gc_layout_item(layout, 0);
    if (layout->is_complex && gc_is_float(first.type))
        snprintf(spelled.text, sizeof spelled.text, "c%zu%s", 8 * layout->size, order_of(&first));
    return layout->items == 1 && !first.name ? gc_spell_field_type(&first) : spelled;
}
