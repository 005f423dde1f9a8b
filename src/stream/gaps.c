#include "stream/gaps.h"

#include "pred/reference.h"

#include <math.h>

// An input with gaps has one field, so its element is one number at most.
static bool keeps_missing_value(const gc_input *input, const gc_plan *plan, bool *is_kept, gc_error *error) {
    const gc_field field = gc_layout_item(&input->layout, 0);
    *is_kept = false;
    if (!gc_is_float(field.type)) return true;
    uint8_t element[2 * sizeof(double)] = {0}, selected;
    gc_store_bits(element, gc_bits_of(field.type, NAN), gc_type_width(field.type), false);
    const gc_batch batch = {&(gc_column){element, (ptrdiff_t)input->element_size, NULL}, .count = 1};
    if (!gc_reference_select(&plan->tree, GC_ITEMS(plan->places, const gc_place), &batch, &selected, error))
        return false;
    *is_kept = selected != plan->invert;
    return true;
}

bool gc_watch_for_gaps(const gc_pipeline *pipeline, const gc_plan *plan, gc_error *error) {
    gc_decoder *decoder = pipeline->input->decoder;
    if (!decoder || !decoder->may_have_gaps) return true;
    decoder->warns_of_gaps = gc_depends_on_place(pipeline) ||
                             gc_task_has_output(pipeline->task, GC_OUT_MASK) ||
                             gc_task_has_output(pipeline->task, GC_OUT_SCAN);
    return decoder->warns_of_gaps ||
           keeps_missing_value(pipeline->input, plan, &decoder->warns_of_gaps, error);
}
