#include "stream/bind.h"

bool gc_bind_input(gc_input *input, gc_predicates predicates, gc_plan *plan, gc_error *error) {
    const gc_buffer *uses = &plan->tree.uses;
    predicates.can_test_text = !gc_input_is_packed(input);
    if (!gc_plan_parse_for_layout(plan, predicates, &input->layout, error)) {
        if (input->may_be_bf16 && (error->cause == GC_NOT_NUMBERS || error->cause == GC_NO_DEFAULT_TEST)) {
            gc_error_append(error, "; if its two bytes are a bfloat16, read it with --type bf16");
            error->cause = GC_OTHER_CAUSE;
        }
        return false;
    }
    return gc_input_bind(input, GC_ITEMS(*uses, const gc_use), GC_COUNT(*uses, gc_use),
                         GC_ITEMS(plan->places, gc_place), error) &&
           gc_plan_add_column(plan, "", NULL, input->element_size, error);
}
