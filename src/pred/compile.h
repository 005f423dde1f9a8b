// From a typed tree to a program.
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

bool gc_compile(const gc_selection *selection, gc_compile_mode mode, gc_program *program, gc_error *error);
void gc_program_release(gc_program *program);
// Whether the program reads the element before, and whether its result depends on the position at all.
bool gc_program_uses_previous(const gc_program *program);
bool gc_program_uses_position(const gc_program *program);
bool gc_program_reads_previous_of(const gc_program *program, size_t column);
// False, with the reason, if it needs libm. No GPU kernel may be given such a program.
bool gc_program_check_for_gpu(const gc_program *program, gc_error *error);
