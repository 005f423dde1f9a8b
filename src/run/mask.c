#include "run/mask.h"

#include "base/bits.h"

#include <inttypes.h>
#include <stdio.h>

// Moves on to the next axis that is longer than 1, and gives its length; 0 if there is none.
static uint64_t next_long_axis(gc_shape shape, size_t *axis) {
    while (*axis < shape.axes)
        if (shape.lengths[(*axis)++] > 1) return shape.lengths[*axis - 1];
    return 0;
}

// A flat array suits any shape, and axes of length 1 change no element's place.
static bool shapes_agree(gc_shape a, gc_shape b) {
    size_t axis_a = 0, axis_b = 0;
    bool same = true;
    for (size_t seen = 0;; seen++) {
        const uint64_t length_a = next_long_axis(a, &axis_a), length_b = next_long_axis(b, &axis_b);
        same &= length_a == length_b;
        if (!length_a || !length_b) return same || seen < 2;
    }
}

static gc_shown show_shape(gc_shape shape) {
    gc_shown shown = {""};
    for (size_t axis = 0; axis < shape.axes; axis++) {
        const size_t used = strlen(shown.text);
        snprintf(shown.text + used, sizeof shown.text - used, "%s%" PRIu64, axis ? ", " : "",
                 shape.lengths[axis]);
    }
    return shown;
}

static bool check_shape(const gc_input *mask, const gc_input *masked, gc_error *error) {
    return shapes_agree(mask->shape, masked->shape) ||
           gc_fail(error, GC_BAD_DATA,
                   "%s: the mask has the shape (%s), but the input has (%s); save the mask in the input's "
                   "shape, or flattened",
                   gc_input_name(mask), show_shape(mask->shape).text, show_shape(masked->shape).text);
}

bool gc_mask_open(gc_companion *mask, const char *path, gc_error *error) {
    const gc_input_options options = {.path = path,
                                      .is_mask = true,
                                      .limit = GC_UNLIMITED,
                                      .text = {.refuse_missing = true, .isa = gc_isa_best()}};
    return gc_input_open(&mask->input, &options, &(gc_references){0}, error);
}

bool gc_mask_choose_elements(const gc_companion *mask, gc_input *masked, uint64_t limit, gc_error *error) {
    const gc_shape own = mask->input.shape, whole = masked->shape;
    const bool begins_it = own.axes && own.axes < whole.axes + masked->row_shape.axes &&
                           memcmp(own.lengths, whole.lengths, own.axes * sizeof *own.lengths) == 0;
    return !begins_it || gc_input_take_rows(masked, own.axes, limit, error);
}

bool gc_mask_bind(gc_companion *mask, const gc_input *masked, gc_plan *plan, gc_error *error) {
    gc_input *input = &mask->input;
    if (!check_shape(input, masked, error)) return false;
    const gc_use flag = {.field = input->layout.items ? gc_layout_item(&input->layout, 0)
                                                      : (gc_field){.type = GC_OPAQUE},
                         .constant_count = 1};
    const bool is_one_number = input->layout.items == 1 && flag.field.type != GC_OPAQUE;
    if (is_one_number && !gc_input_bind(input, &flag, 1, &(gc_location){0}, error)) return false;
    if (!is_one_number || input->element_size != gc_type_width(flag.field.type))
        return gc_fail(error, GC_BAD_DATA,
                       "%s: a mask must hold one number for each element; make one with --emit mask",
                       gc_input_name(input));
    return gc_plan_add_mask(plan, (gc_mask_column){flag.field.type, .big_endian = flag.field.big_endian},
                            error);
}
