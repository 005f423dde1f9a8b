// Turns a test of a scaled or shifted field, such as `x * 0.01 - 40 > 20`, into a test of the field itself.
#pragma once
#include "pred/program.h"

// Rewrites the tests in place, and leaves their operands unused. The flags stay the same for every input,
// rounding included.
void gc_solve_for_fields(gc_program *program);
