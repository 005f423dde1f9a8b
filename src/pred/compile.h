// From a typed tree to a program.
#pragma once
#include "pred/selection.h"

bool gc_compile(const gc_selection *selection, gc_compile_mode mode, gc_program *program, gc_error *error);
void gc_program_release(gc_program *program);
// Whether the program reads the element before, and whether its result depends on the position at all.
bool gc_program_uses_previous(const gc_program *program);
bool gc_program_uses_position(const gc_program *program);
bool gc_program_reads_previous_of(const gc_program *program, size_t column);
// False, with the reason, if it needs libm. No GPU kernel may be given such a program.
bool gc_program_check_for_gpu(const gc_program *program, gc_error *error);
