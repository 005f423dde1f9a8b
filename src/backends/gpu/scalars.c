#include "backends/gpu/scalars.h"

enum { HALF = 0x80, EACH_BYTE = 0x01010101 };

gc_scalar_params gc_describe_scalars(const gc_task *task, const gc_batch *batch, size_t column) {
    const uint8_t *input = batch->columns[column].data;
    const uint64_t size = batch->count * task->row_sizes[column];
    const uint32_t whole_slices = (uint32_t)(size / GC_SLICE_BYTES);
    return (gc_scalar_params){input, size, whole_slices,
                              .aligned_slices = (uintptr_t)input % 16 ? 0 : whole_slices};
}

static uint32_t in_each_byte(uint64_t value) {
    return (uint8_t)value * (uint32_t)EACH_BYTE;
}

// Any one comparison of integers, or its opposite, is a range that starts or ends with a half of the keys and
// lies in it.
static bool describe_one_side(gc_range range, bool is_opposite, gc_scalar_test *test) {
    const uint64_t low = range.low % HALF, past = low + range.span + 1;
    if (past > HALF || (low != 0 && past != HALF)) return false;
    test->direction = past == HALF ? 1 : -1;
    test->addends[0] = in_each_byte(past == HALF ? HALF - low : HALF - 1 + past);
    test->ends[0] = in_each_byte(~range.low);
    test->inverts = is_opposite ? UINT32_MAX : 0;
    return true;
}

static void describe_bytes(const gc_range *range, gc_scalar_test *test) {
    if (test->keying == GC_PLAIN &&
        (describe_one_side(*range, false, test) || describe_one_side(gc_range_opposite(*range), true, test)))
        return;
    const uint8_t ends[] = {(uint8_t)range->low, (uint8_t)(range->low + range->span + 1)};
    for (size_t k = 0; k < 2; k++) {
        test->ends[k] = in_each_byte(ends[k]);
        test->addends[k] = in_each_byte(HALF - ends[k] % (unsigned)HALF);
    }
    test->inverts = ends[1] < ends[0] ? UINT32_MAX : 0;
}

gc_scalar_test gc_describe_test(const gc_range *range) {
    const size_t width = range->width, shift = width == 2 ? 16 : 0;
    const uint64_t copies = width == 1 ? EACH_BYTE : width == 2 ? 0x10001 : 1;
    gc_scalar_test test = {.keying = range->inverts_nan                    ? GC_NAN_INVERTED
                                     : gc_range_needs_flip(range, width)   ? GC_FLIPPED
                                     : range->keep != gc_range_ones(width) ? GC_MASKED
                                                                           : GC_PLAIN,
                           .big_endian = range->big_endian,
                           .keep = range->keep * copies,
                           .flip = range->flip * copies,
                           .low = range->low << shift,
                           .beyond_span = ~range->span << shift};
    if (width == 1) describe_bytes(range, &test);
    return test;
}
