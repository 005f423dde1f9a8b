// From a typed tree to a program.
#pragma once
#include "pred/tree.h"

bool gc_compile(const gc_tree *tree, gc_program *program, gc_error *error);
void gc_program_release(gc_program *program);
// Whether the program reads the element before, and the position.
bool gc_program_uses_previous(const gc_program *program);
bool gc_program_uses_position(const gc_program *program);

// An instruction that has no registers yet: its operands are earlier steps.
typedef struct {
    gc_instruction instruction;
    uint32_t left, right;
} gc_step;

// Orders the steps that `root` needs, and gives them registers.
bool gc_schedule(const gc_step *steps, uint32_t root, gc_program *program, gc_error *error);
