#include "engine/plan.h"

#include "backends/cpu/rewrite.h"
#include "base/bits.h"

static size_t column_count(const gc_plan *plan) {
    return GC_COUNT(plan->row_sizes, size_t);
}

bool gc_plan_add_column(gc_plan *plan, const char *name, const gc_layout *layout, size_t row_size,
                        gc_error *error) {
    return gc_buffer_append(&plan->row_sizes, &row_size, sizeof row_size, error) &&
           gc_buffer_append(&plan->name_offsets, &plan->names.size, sizeof plan->names.size, error) &&
           (!layout || gc_layout_nest(&plan->names, name, layout, plan->names.size, error));
}

bool gc_plan_add_mask(gc_plan *plan, gc_mask_column mask, gc_error *error) {
    plan->has_mask = true;
    plan->mask = mask;
    plan->mask.column = (uint32_t)column_count(plan);
    return gc_plan_add_column(plan, "", NULL, gc_type_width(mask.type), error);
}

bool gc_plan_add_output(gc_plan *plan, gc_output_kind kind, size_t column, gc_error *error) {
    const gc_output_spec spec = {kind, .column = (uint32_t)column};
    return gc_buffer_append(&plan->outputs, &spec, sizeof spec, error);
}

bool gc_plan_parse_for_layout(gc_plan *plan, gc_predicates predicates, const gc_layout *layout,
                              gc_error *error) {
    for (const gc_parameter *given = predicates.parameters;
         predicates.parameter_count && given < predicates.parameters + predicates.parameter_count; given++) {
        plan->task.indexed_count += gc_is_indexed(given->kind);
        plan->task.checks_indices |= given->kind == GC_TABLE_PARAMETER;
    }
    return gc_parse_predicates(predicates, layout, &plan->tree, error) &&
           gc_buffer_reset(&plan->locations, GC_COUNT(plan->tree.uses, gc_use) * sizeof(gc_location), error);
}

// A column with no names takes no room among them, so an offset belongs to the last column that begins at or
// before it.
static gc_location location_of(const gc_plan *plan, size_t offset) {
    const size_t *starts = GC_ITEMS(plan->name_offsets, const size_t);
    size_t column = column_count(plan) - 1;
    while (starts[column] > offset)
        column--;
    return (gc_location){(uint32_t)column, (uint32_t)(offset - starts[column])};
}

bool gc_plan_parse(gc_plan *plan, gc_predicates predicates, gc_error *error) {
    if (!gc_plan_parse_for_layout(plan, predicates, &plan->names, error)) return false;
    gc_location *locations = GC_ITEMS(plan->locations, gc_location);
    for (size_t k = 0; k < GC_COUNT(plan->locations, gc_location); k++)
        locations[k] = location_of(plan, GC_ITEMS(plan->tree.uses, gc_use)[k].field.offset);
    return true;
}

bool gc_plan_compile(gc_plan *plan, gc_error *error) {
    plan->task = (gc_task){.row_sizes = GC_ITEMS(plan->row_sizes, const size_t),
                           .column_count = column_count(plan),
                           .outputs = GC_ITEMS(plan->outputs, const gc_output_spec),
                           .output_count = GC_COUNT(plan->outputs, gc_output_spec),
                           .indexed_count = plan->task.indexed_count,
                           .checks_indices = plan->task.checks_indices};
    const gc_selection selection = {&plan->tree, GC_ITEMS(plan->locations, const gc_location),
                                    plan->has_mask ? &plan->mask : NULL, plan->invert};
    return gc_compile(&selection, GC_MERGE_TESTS, &plan->task.program, error) &&
           (plan->is_for_gpu || gc_rewrite_for_cpu(&plan->task.program, &plan->task.for_cpu, error)) &&
           (plan->is_for_cpu || gc_compile(&selection, GC_FIXED_SHAPE, &plan->task.fixed_shape, error));
}

void gc_plan_release(gc_plan *plan) {
    gc_program_release(&plan->task.program);
    gc_program_release(&plan->task.fixed_shape);
    gc_program_release(&plan->task.for_cpu);
    gc_tree_release(&plan->tree);
    gc_layout_release(&plan->names);
    gc_buffer_release(&plan->name_offsets);
    gc_buffer_release(&plan->locations);
    gc_buffer_release(&plan->row_sizes);
    gc_buffer_release(&plan->outputs);
}
