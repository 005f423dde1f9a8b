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

// The extent of the boundaries follows those of the tables.
static bool check_output(const gc_task *task, const gc_batch *batch, const extent *tables, size_t output,
                         gc_error *error) {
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
    for (size_t k = 0; own.end && k < task->indexed_count; k++)
        if (overlap(own, tables[k]))
            return gc_fail(error, GC_BAD_REQUEST, "output %zu overlaps table %zu; give it memory of its own",
                           output, k);
    if (overlap(own, tables[task->indexed_count]))
        return gc_fail(error, GC_BAD_REQUEST, "output %zu overlaps the boundaries; give it memory of its own",
                       output);
    for (size_t k = 0; own.end && k < output; k++)
        if (find_output_extent(task, batch, k, &other) && overlap(own, other))
            return gc_fail(error, GC_BAD_REQUEST, "outputs %zu and %zu overlap; give each memory of its own",
                           k, output);
    return true;
}

static bool read_columns(const gc_task *task, const gcompact_batch *given, const gc_batch *batch,
                         gc_column *columns, gc_error *error) {
    if (!GC_REQUIRE(given->arrays || !task->column_count, error, "the batch lists no arrays")) return false;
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
    return true;
}

static bool read_table(const gc_parameter *declared, const gcompact_batch *given, gc_indexed *indexed,
                       extent *extents, gc_error *error) {
    if (!GC_REQUIRE(given->tables, error, "the batch lists no tables")) return false;
    const uint32_t k = declared->indexed;
    const gcompact_table table = given->tables[k];
    const size_t width = gc_type_width(declared->list.type);
    indexed[k] = (gc_indexed){table.first, table.stride, .length = table.length};
    return GC_REQUIRE(table.length <= INT64_MAX &&
                          find_extent(table.first, table.stride, width, table.length, &extents[k]),
                      error, "table %u is NULL, or its length and stride are too large", k) &&
           GC_REQUIRE(((uintptr_t)table.first | (size_t)table.stride) % width == 0, error,
                      "the items of table %u must be aligned to %zu bytes; copy it", k, width) &&
           GC_REQUIRE(table.length || declared->kind == GC_TABLE_PARAMETER, error,
                      "table %u is a scalar, so give it a length of 1", k);
}

static bool check_shape(const gc_batch *batch, size_t axes, gc_error *error) {
    if (!GC_REQUIRE(batch->shape, error, "coordinates need the batch's shape")) return false;
    for (size_t axis = 1; axis < axes; axis++)
        if (batch->shape[axis] == 0)
            return gc_fail(error, GC_BAD_REQUEST,
                           "axis %zu of the shape is empty, so no element can lie in it", axis);
    return true;
}

static bool check_boundaries(const gc_boundaries *boundaries, size_t size, size_t count, extent *found,
                             gc_error *error) {
    int64_t last;
    if (!boundaries->positions)
        return GC_REQUIRE(
            !__builtin_mul_overflow(boundaries->step, count - 1, &last) && (size == 8 || last <= INT32_MAX),
            error, "the last of %zu boundaries doesn't fit in %zu bytes; check boundary_step", count, size);
    return GC_REQUIRE((uintptr_t)boundaries->positions % size == 0 &&
                          find_extent(boundaries->positions, (ptrdiff_t)size, size, count, found),
                      error, "the boundaries must be %zu items, aligned to %zu bytes", count, size);
}

static bool read_outputs(const gc_task *task, const gcompact_batch *given, const gc_batch *batch,
                         gc_output_buffer *outputs, extent *boundaries, gc_error *error) {
    if (!GC_REQUIRE(given->capacities || !given->outputs, error,
                    "the batch lists outputs, but no capacities"))
        return false;
    for (size_t k = 0; k < task->output_count; k++) {
        const gc_output_spec spec = task->outputs[k];
        const size_t most = spec.kind == GC_OUT_OFFSETS ? SIZE_MAX : given->count;
        outputs[k] = given->outputs
                         ? (gc_output_buffer){given->outputs[k], gc_min(given->capacities[k], most)}
                         : (gc_output_buffer){0};
        if (outputs[k].capacity == 0) continue;
        if (spec.kind == GC_OUT_COORDINATES && !check_shape(batch, spec.size / sizeof(int64_t), error))
            return false;
        if (spec.kind == GC_OUT_OFFSETS &&
            !check_boundaries(&batch->boundaries, spec.size, outputs[k].capacity, boundaries, error))
            return false;
    }
    return true;
}

bool gc_public_read_batch(const gcompact_plan *plan, const gcompact_batch *given, gc_batch_lists lists,
                          gc_batch *batch, gc_error *error) {
    const gc_task *task = &plan->ready->plan.task;
    *batch = (gc_batch){lists.columns,
                        lists.outputs,
                        given->count,
                        given->first_index,
                        given->previous != NULL,
                        lists.indexed,
                        .shape = given->shape,
                        .boundaries = {given->boundaries, given->boundary_step, given->offsets_below - 1},
                        .pads = given->pads_with_zeros != 0};
    extent tables[GC_MAX_INDEXED + 1] = {{0}};
    bool ok = GC_REQUIRE(given->count <= INT64_MAX && given->first_index <= INT64_MAX - given->count, error,
                         "the batch's positions go past INT64_MAX; check its count and first_index") &&
              read_columns(task, given, batch, lists.columns, error) &&
              read_outputs(task, given, batch, lists.outputs, &tables[task->indexed_count], error);
    const gc_parameter *parameters = GC_ITEMS(plan->parameters, const gc_parameter);
    for (size_t k = 0; ok && k < GC_COUNT(plan->parameters, gc_parameter); k++)
        ok = !gc_is_indexed(parameters[k].kind) ||
             read_table(&parameters[k], given, lists.indexed, tables, error);
    for (size_t k = 0; ok && k < task->output_count; k++)
        ok = check_output(task, batch, tables, k, error);
    return ok;
}
