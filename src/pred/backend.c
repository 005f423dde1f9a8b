#include "pred/backend.h"

#include "base/bits.h"

size_t gc_task_find_output(const gc_task *task, gc_output_kind kind) {
    size_t which = 0;
    while (which < task->output_count && task->outputs[which].kind != kind)
        which++;
    return which;
}

bool gc_task_has_output(const gc_task *task, gc_output_kind kind) {
    return gc_task_find_output(task, kind) < task->output_count;
}

size_t gc_task_element_size(const gc_task *task) {
    size_t size = 0;
    for (size_t k = 0; k < task->column_count; k++)
        size += task->row_sizes[k];
    return size ? size : 1;
}

size_t gc_item_size(const gc_task *task, gc_output_spec spec) {
    if (gc_output_has_rows(spec.kind)) return task->row_sizes[spec.column];
    if (spec.kind == GC_OUT_COORDINATES || spec.kind == GC_OUT_OFFSETS) return spec.size;
    return spec.kind == GC_OUT_MASK ? 1 : sizeof(uint64_t);
}

size_t gc_output_items(gc_output_kind kind, size_t count, size_t kept) {
    switch (kind) {
    case GC_OUT_KEPT:
    case GC_OUT_INDEX:
    case GC_OUT_COORDINATES: return kept;
    case GC_OUT_REJECTS: return count - kept;
    case GC_OUT_FLAGS: return gc_flag_words(count);
    default: return count;
    }
}

size_t gc_output_most_items(gc_output_kind kind, size_t count) {
    return kind == GC_OUT_FLAGS ? gc_flag_words(count) : count;
}

const gc_instruction *gc_task_lone_test(const gc_task *task) {
    const gc_instruction *only = task->program.instructions;
    const bool is_lone = task->program.length == 1 && only->op == GC_TEST_FIELD && !only->previous;
    return is_lone && only->range.width == task->row_sizes[only->column] ? only : NULL;
}
