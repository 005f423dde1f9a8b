// What a program is compiled from.
#pragma once
#include "pred/tree.h"

typedef struct {
    gc_type type;
    bool big_endian;
    uint32_t column;
} gc_mask_column;

// What is kept: `(predicate and mask) != invert`.
typedef struct {
    const gc_tree *tree;
    const gc_location *locations; // one for each of the tree's uses
    const gc_mask_column *mask;   // or NULL
    bool invert;
} gc_selection;

// Tests of one value merge where their ranges allow. That is faster to interpret, but makes the instructions
// depend on the constants.
typedef enum { GC_MERGE_TESTS, GC_FIXED_SHAPE } gc_compile_mode;
