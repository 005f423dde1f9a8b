#include "stream/mask.h"

#include "base/bits.h"
#include "engine/kernels.h"

#include <inttypes.h>
#include <stdio.h>

enum { CHUNK_SIZE = 128 << 10 };

static bool compile_test(gc_mask *mask, gc_error *error) {
    const gc_layout *layout = &mask->input.layout;
    if (layout->items != 1 || gc_layout_has(layout, GC_OPAQUE))
        return gc_fail(error, GC_BAD_DATA,
                       "%s: a mask must hold one number for each element; make one with --emit mask",
                       gc_reader_name(&mask->input.reader));
    return gc_bind_input(&mask->input, (gc_predicates){.texts = (const char *[]){"!= 0"}, .count = 1},
                         &mask->plan, error) &&
           gc_plan_add_output(&mask->plan, GC_OUT_MASK, 0, error) && gc_plan_compile(&mask->plan, error);
}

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

bool gc_mask_open(gc_mask *mask, const char *path, const gc_input *masked, gc_error *error) {
    const gc_kernel kernel = gc_kernel_best_on_cpu();
    const gc_input_options options = {.path = path,
                                      .is_mask = true,
                                      .limit = GC_UNLIMITED,
                                      .text = {.refuse_missing = true, .isa = gc_kernel_isa(kernel)}};
    *mask = (gc_mask){0};
    if (!gc_input_open(&mask->input, &options, &(gc_mentions){0}, error) ||
        !check_shape(&mask->input, masked, error) || !compile_test(mask, error))
        return false;
    mask->backend = gc_kernel_open(kernel, error);
    mask->executor =
        mask->backend ? mask->backend->open_executor(mask->backend, &mask->plan.task, error) : NULL;
    return mask->executor != NULL;
}

void gc_mask_close(gc_mask *mask) {
    if (mask->executor) mask->executor->close(mask->executor);
    if (mask->backend) mask->backend->close(mask->backend);
    gc_buffer_release(&mask->flags);
    gc_chunk_release(&mask->input, &mask->chunk);
    gc_plan_release(&mask->plan);
    gc_input_close(&mask->input);
}

static bool test_chunk(gc_mask *mask, gc_error *error) {
    const size_t count = mask->chunk.count;
    if (!gc_buffer_reset(&mask->flags, count, error)) return false;
    const gc_column column = gc_chunk_column(&mask->input, &mask->chunk, NULL);
    const gc_batch batch = {&column, &(gc_output_buffer){mask->flags.data, count}, .count = count};
    return mask->executor->run(mask->executor, &batch, &(size_t){0}, error);
}

// False at the end, or on an error.
static bool has_flags(gc_mask *mask, gc_error *error) {
    gc_chunk *chunk = &mask->chunk;
    while (mask->used == chunk->count) {
        if (!gc_chunk_finish(&mask->input, chunk, error) || chunk->is_last) return false;
        gc_chunk_read(&mask->input, chunk, CHUNK_SIZE);
        mask->used = 0;
        if (!test_chunk(mask, error)) {
            chunk->count = 0;
            return false;
        }
    }
    return true;
}

uint64_t gc_mask_take(gc_mask *mask, uint64_t count, uint8_t *flags, gc_error *error) {

    uint64_t given = 0;
    while (given < count && has_flags(mask, error)) {
        const size_t step = gc_min(count - given, mask->chunk.count - mask->used);
        if (flags) memcpy(flags + given, mask->flags.data + mask->used, step);
        mask->used += step;
        given += step;
    }
    mask->taken += given;
    if (given < count)
        gc_error_set(error, GC_BAD_DATA,
                     "%s: the mask has %" PRIu64 " flags, but the input has at least %" PRIu64
                     " elements; give one flag for each, or use --limit",
                     gc_reader_name(&mask->input.reader), mask->taken, mask->taken + count - given);
    return given;
}

bool gc_mask_check_end(gc_mask *mask, gc_error *error) {
    if (!has_flags(mask, error)) return error->code == GC_OK;
    const gc_input *input = &mask->input;
    const bool is_known = gc_input_is_packed(input) && gc_reader_is_seekable(&input->reader);
    const uint64_t flags = mask->taken + mask->chunk.count - mask->used +
                           (is_known ? gc_input_bytes_left(input) / input->element_size : 0);
    return gc_fail(error, GC_BAD_DATA,
                   "%s: the mask has %s%" PRIu64 " flags, but the input has %" PRIu64
                   " elements; give one flag for each (with --rows, for each row)",
                   gc_reader_name(&input->reader), is_known || mask->chunk.is_last ? "" : "at least ", flags,
                   mask->taken);
}
