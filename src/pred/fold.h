// Operations on constants, done as the kernels would do them.
#pragma once
#include "pred/program.h"

// Converts the operands to `domain`, one of the four register types, first.
long double gc_fold(gc_op op, gc_type domain, long double a, long double b);
bool gc_fold_comparison(gc_op op, long double a, long double b);
