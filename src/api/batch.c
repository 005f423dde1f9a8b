#include "api/batch.h"

#include "base/bits.h"
#include "pred/compile.h"

typedef struct {
    uintptr_t begin, end;
} extent;

// From the lowest row to the highest. False if no memory could hold them.
static bool find_extent(const void *first, ptrdiff_t stride, size_t row_size, size_t rows, extent *found) {
    *found = (extent){0};
    if (rows == 0 || row_size == 0) return true;
    ptrdiff_t to_last;
    if (!first || __builtin_mul_overflow(stride, rows - 1, &to_last)) return false;
    const uintptr_t last = (uintptr_t)first + (uintptr_t)to_last;
    *found = to_last < 0 ? (extent){last, (uintptr_t)first + row_size}
                         : (extent){(uintptr_t)first, last + row_size};
    return found->begin < found->end;
}

static bool overlap(extent a, extent b) {
    return a.begin < b.end && b.begin < a.end;
}

static bool find_column_extent(const gc_task *task, const gc_batch *batch, size_t k, extent *found) {
    return find_extent(batch->columns[k].data, batch->columns[k].stride, task->row_sizes[k], batch->count,
                       found);
}

static bool find_output_extent(const gc_task *task, const gc_batch *batch, size_t k, extent *found) {
    const size_t size = gc_output_item_size(task, k);
    return find_extent(batch->outputs[k].data, (ptrdiff_t)size, size, batch->outputs[k].capacity, found);
}

static bool check_output(const gc_task *task, const gc_batch *batch, size_t output, gc_error *error) {
    extent own, other;
    if (!find_output_extent(task, batch, output, &own))
        return gc_fail(error, GC_BAD_REQUEST,
                       "output %zu is NULL or too large; to leave it out, give it a capacity of 0", output);
    for (size_t k = 0; own.end && k < task->column_count; k++) {
        const bool is_in_array = find_column_extent(task, batch, k, &other) && overlap(own, other);
        if (is_in_array || (find_extent(batch->columns[k].previous, 0, task->row_sizes[k], 1, &other) &&
                            overlap(own, other)))
            return gc_fail(error, GC_BAD_REQUEST,
                           "output %zu overlaps %sarray %zu; give it memory of its own", output,
                           is_in_array ? "" : "the previous row of ", k);
    }
    for (size_t k = 0; own.end && k < output; k++)
        if (find_output_extent(task, batch, k, &other) && overlap(own, other))
            return gc_fail(error, GC_BAD_REQUEST, "outputs %zu and %zu overlap; give each memory of its own",
                           k, output);
    return true;
}

bool gc_public_read_batch(const gc_task *task, const gcompact_batch *given, gc_column *columns,
                          gc_output_buffer *outputs, gc_batch *batch, gc_error *error) {
    *batch = (gc_batch){columns, outputs, given->count, given->first_index,
                        .has_previous = given->previous != NULL};
    if (!GC_REQUIRE(given->arrays || !task->column_count, error, "the batch lists no arrays") ||
        !GC_REQUIRE(given->capacities || !given->outputs, error,
                    "the batch lists outputs, but no capacities") ||
        !GC_REQUIRE(given->count <= INT64_MAX && given->first_index <= INT64_MAX - given->count, error,
                    "the batch's positions go past INT64_MAX; check its count and first_index"))
        return false;
    for (size_t k = 0; k < task->column_count; k++) {
        const bool needs_previous = given->previous && gc_program_reads_previous_of(&task->program, k);
        columns[k] =
            (gc_column){given->arrays[k], given->strides ? given->strides[k] : (ptrdiff_t)task->row_sizes[k],
                        needs_previous ? given->previous[k] : NULL};
        if (!GC_REQUIRE(find_column_extent(task, batch, k, &(extent){0}), error,
                        "array %zu is NULL, or its count and stride are too large", k) ||
            !GC_REQUIRE(!needs_previous || columns[k].previous, error,
                        "the predicate needs the previous row of array %zu, which is NULL", k))
            return false;
    }
    for (size_t k = 0; k < task->output_count; k++) {
        outputs[k] = given->outputs
                         ? (gc_output_buffer){given->outputs[k], gc_min(given->capacities[k], given->count)}
                         : (gc_output_buffer){0};
        if (!check_output(task, batch, k, error)) return false;
    }
    return true;
}
