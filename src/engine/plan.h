// A plan is a predicate compiled for a set of columns, with the outputs that are wanted. It is made once, and
// then run on any number of batches, by any number of executors.
#pragma once
#include "pred/backend.h"
#include "pred/compile.h"
#include "pred/parser.h"

// Start from zero, and add columns and outputs in the order in which batches will give them.
typedef struct {
    gc_task task; // valid once compiled
    gc_tree tree;
    gc_buffer locations; // of gc_location: one for each of the tree's uses
    gc_buffer row_sizes, outputs;
    gc_layout names;        // the fields of all named columns, side by side
    gc_buffer name_offsets; // of size_t: where each column begins in `names`
    bool invert, has_mask;
    bool is_for_cpu, is_for_gpu; // alone, which spares compiling the other's program
    gc_mask_column mask;
} gc_plan;

// The predicate sees a column of one unnamed field as `name`, and a record's fields as `name.field`, or as
// `field` if the name is empty. With no layout it sees nothing of the column.
bool gc_plan_add_column(gc_plan *plan, const char *name, const gc_layout *layout, size_t row_size,
                        gc_error *error);
// A column of single numbers. Elements whose number is zero are dropped.
#define GC_BYTE_MASK ((gc_mask_column){.type = GC_BOOL})
bool gc_plan_add_mask(gc_plan *plan, gc_mask_column mask, gc_error *error);
bool gc_plan_add_output(gc_plan *plan, gc_output_kind kind, size_t column, gc_error *error);

// Parses the predicates, which name the columns added so far.
bool gc_plan_parse(gc_plan *plan, gc_predicates predicates, gc_error *error);
// Or parses them for fields that the caller has yet to decode. The caller then reads the tree's uses, and
// fills in `places`.
bool gc_plan_parse_for_layout(gc_plan *plan, gc_predicates predicates, const gc_layout *layout,
                              gc_error *error);

bool gc_plan_compile(gc_plan *plan, gc_error *error);
void gc_plan_release(gc_plan *plan);
