// From the text of predicates to a typed tree.
#pragma once
#include "pred/predicates.h"
#include "pred/tree.h"

// Checks the syntax alone.
bool gc_find_references(gc_predicates predicates, gc_references *references, gc_error *error);

bool gc_parse_predicates(gc_predicates predicates, const gc_layout *layout, gc_tree *tree, gc_error *error);
