#include "stream/bind.h"

bool gc_bind_input(gc_input *input, gc_predicates predicates, gc_plan *plan, gc_error *error) {
    const gc_buffer *uses = &plan->tree.uses;
    predicates.can_test_text = !gc_input_is_packed(input);
    if (!gc_plan_parse_for_layout(plan, predicates, &input->layout, error)) {
        if (input->untestable_hint && (error->hint == GC_HINT_TEST_OTHER_FIELD || predicates.is_implied))
            error->hint = input->untestable_hint;
        return false;
    }
    return gc_input_bind(input, GC_ITEMS(*uses, const gc_use), GC_COUNT(*uses, gc_use),
                         GC_ITEMS(plan->places, gc_place), error) &&
           gc_plan_add_column(plan, "", NULL, input->element_size, error);
}
