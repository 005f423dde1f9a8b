// Orders a program's steps, and gives them registers.
#pragma once
#include "base/error.h"
#include "pred/program.h"

// An instruction that has no registers yet: its operands are earlier steps.
typedef struct {
    gc_instruction instruction;
    uint32_t left, right;
    bool is_variable; // a test whose range depends on a parameter
} gc_step;

// Steps that `root` doesn't need are left out.
bool gc_schedule(const gc_step *steps, uint32_t root, gc_program *program, gc_error *error);
