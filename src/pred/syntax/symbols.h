// The operators and functions of the language, and how tightly each binds.
#pragma once
#include "pred/program.h"
#include "pred/syntax/lexer.h"

// Loosest first.
typedef enum {
    GC_OR_LEVEL,
    GC_AND_LEVEL,
    GC_COMPARISON_LEVEL,
    GC_BIT_OR_LEVEL,
    GC_BIT_XOR_LEVEL,
    GC_BIT_AND_LEVEL,
    GC_SHIFT_LEVEL,
    GC_SUM_LEVEL,
    GC_PRODUCT_LEVEL,
    GC_UNARY_LEVEL,
    GC_POWER_LEVEL,
    GC_FUNCTION_LEVEL
} gc_level;

typedef struct {
    const char *spelling;
    gc_op op;
    gc_level level;
} gc_symbol;

// NULL if the token is no symbol of that level.
const gc_symbol *gc_find_symbol(gc_token token, gc_level level);
// NULL for an operation that can't be typed.
const char *gc_spelling_of(gc_op op);
