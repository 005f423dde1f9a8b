#include "pred/syntax/vectors.h"

#include "base/bits.h"

#include <stdlib.h>

gc_vector gc_whole_element(const gc_parser *p) {
    const gc_layout *layout = p->layout;
    const gc_field *fields = GC_ITEMS(layout->fields, const gc_field);
    const size_t count = GC_COUNT(layout->fields, gc_field);
    const bool has_index = p->predicates.can_test_text && count > 1 && !fields[0].name && fields[1].name;
    gc_vector all = {has_index, .skips_others = gc_layout_has(layout, GC_OPAQUE)};
    for (size_t k = has_index; k < count; k++)
        all.items += fields[k].type == GC_OPAQUE ? 0 : fields[k].items * gc_max(layout->row, 1);
    return all;
}

size_t gc_vector_item(const gc_parser *p, gc_vector vector, size_t k) {
    if (!vector.skips_others) return vector.first + k;
    size_t item = 0;
    for (size_t left = vector.first + k; gc_layout_item(p->layout, item).type == GC_OPAQUE || left-- > 0;)
        item++;
    return item;
}

// As in Python, a negative one counts from the end. The result may lie outside the vector.
static int64_t parse_bound(gc_parser *p, size_t items) {
    const bool is_negative = accept(p, "-");
    const gc_token digits = take(p);
    if (digits.length == 0 || strspn(digits.text, "0123456789") != digits.length)
        REFUSE(p, digits, "expected a position from 0 here, or a slice as in [1:4]");
    const int64_t value = (int64_t)gc_min(strtoull(digits.text, NULL, 10), INT64_MAX);
    return is_negative && value ? (int64_t)items - value : value;
}

static size_t clipped(int64_t bound, size_t items) {
    return bound < 0 ? 0 : gc_min((size_t)bound, items);
}

bool gc_parse_subscript(gc_parser *p, gc_token name, gc_vector *vector) {
    if (!accept(p, "[")) return false;
    const size_t items = vector->items;
    const int64_t start = gc_token_is(p->token, ":") ? 0 : parse_bound(p, items);
    const bool is_slice = accept(p, ":");
    const int64_t end = !is_slice                    ? start + (start < INT64_MAX)
                        : gc_token_is(p->token, "]") ? INT64_MAX
                                                     : parse_bound(p, items);
    expect(p, "]");
    if (!p->layout) return is_slice;
    if (clipped(start, items) < clipped(end, items))
        *vector = (gc_vector){vector->first + clipped(start, items),
                              clipped(end, items) - clipped(start, items), vector->skips_others};
    else if (is_slice)
        REFUSE(p, name, "this slice of %zu items is empty; as in Python, [a:b] runs from a to just before b",
               items);
    else
        REFUSE(p, name, "this field has %zu items; choose one with [0] to [%zu]", items, items - 1);
    return is_slice;
}

// Fields that look adjacent may belong to different arrays, so only one field is known to be regular.
static bool is_regular(const gc_parser *p, gc_vector vector) {
    const gc_layout *layout = p->layout;
    const gc_field first = gc_layout_item(layout, vector.first);
    if (vector.skips_others || first.type == GC_OPAQUE) return false;
    if (vector.first < p->predicates.decoded_items) {
        if (vector.first + vector.items > p->predicates.decoded_items) return false;
        for (size_t k = 1; k < vector.items; k++)
            if (gc_layout_item(layout, vector.first + k).type != first.type) return false;
        return true;
    }
    size_t within = vector.first % layout->items;
    const gc_field *field = GC_ITEMS(layout->fields, const gc_field) + gc_layout_field_of(layout, &within);
    return within + vector.items <= field->items || layout->size == field->items * gc_field_width(field);
}

gc_node_id gc_build_vector(gc_parser *p, gc_token at, gc_vector vector) {
    gc_reduction_pass *pass = p->reduction;
    if (failed(p)) return 0;
    if (pass->items && pass->items != vector.items)
        return REFUSE(p, at, "this has %zu items, but the vector before it has %zu; slice them to one length",
                      vector.items, pass->items);
    if (pass->item == 0) pass->is_irregular |= !is_regular(p, vector);
    pass->items = vector.items;
    return placed(p, at,
                  pass->is_body ? gc_tree_add_vector(p->tree, p->layout, vector.first, vector.items,
                                                     vector.first < p->predicates.decoded_items,
                                                     p->is_in_prev, p->error)
                                : gc_tree_add_field(p->tree, p->layout, gc_vector_item(p, vector, pass->item),
                                                    p->is_in_prev, p->error));
}
