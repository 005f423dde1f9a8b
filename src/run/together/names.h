// How the predicate sees the inputs of --together: as name, name[k] and name.field.
#pragma once
#include "run/together/column_list.h"

// Gives each its own name, or that from the list, which may be NULL.
bool gc_name_inputs(const gc_columns *columns, const char *list, gc_error *error);

// How the predicate reads one input.
typedef struct {
    gc_references fields; // those of it that are named
    bool is_tested;
    bool is_named_whole;
} gc_own_references;

// Start from zero, and release the fields.
bool gc_find_own_references(const gc_references *all, const gc_named_column *column, gc_own_references *own,
                            gc_error *error);
// Makes the open inputs the plan's columns, and parses the predicates for them.
bool gc_bind_columns(const gc_columns *columns, gc_job *job, gc_predicates predicates, gc_error *error);
