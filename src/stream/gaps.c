#include "stream/gaps.h"

#include "pred/reference.h"

#include <math.h>
#include <stdlib.h>

// What the reader would give for an empty field.
static void store_missing_value(const gc_use *use, uint8_t *at) {
    static const char empty[sizeof(uint64_t)] = "";
    if (use->text_test) {
        if (!gc_text_test_run(use->text_test, &(gc_string){empty, 0}, 1, at)) *at = false;
    } else
        gc_store_bits(at, gc_bits_of(use->field.type, NAN), gc_type_width(use->field.type), false);
}

// An input with gaps has one field.
static bool keeps_missing_value(const gc_input *input, const gc_plan *plan, bool *is_kept, gc_error *error) {
    *is_kept = false;
    if (!gc_is_float(gc_layout_item(&input->layout, 0).type)) return true;
    const gc_place *places = GC_ITEMS(plan->places, const gc_place);
    uint8_t *element = gc_allocate(input->element_size, 1, error), selected = 0;
    if (!element) return false;
    for (size_t k = 0; k < GC_COUNT(plan->tree.uses, gc_use); k++)
        store_missing_value(GC_ITEMS(plan->tree.uses, const gc_use) + k, element + places[k].offset);
    const gc_batch batch = {&(gc_column){element, (ptrdiff_t)input->element_size, NULL}, .count = 1};
    const bool ok = gc_reference_select(&plan->tree, places, &batch, &selected, error);
    free(element);
    *is_kept = selected != plan->invert;
    return ok;
}

bool gc_watch_for_gaps(const gc_pipeline *pipeline, const gc_plan *plan, gc_error *error) {
    gc_decoder *decoder = pipeline->input->decoder;
    if (!decoder || !decoder->may_have_gaps) return true;
    decoder->refuses_gaps = gc_depends_on_place(pipeline) ||
                            gc_task_has_output(pipeline->task, GC_OUT_MASK) ||
                            gc_task_has_output(pipeline->task, GC_OUT_SCAN);
    return decoder->refuses_gaps || keeps_missing_value(pipeline->input, plan, &decoder->refuses_gaps, error);
}
