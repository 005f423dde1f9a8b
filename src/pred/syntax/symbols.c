#include "pred/syntax/symbols.h"

#include "base/bits.h"

static const gc_symbol symbols[] = {
    {"or", GC_OR, GC_OR_LEVEL},
    {"||", GC_OR, GC_OR_LEVEL},
    {"and", GC_AND, GC_AND_LEVEL},
    {"&&", GC_AND, GC_AND_LEVEL},
    {"<", GC_LESS, GC_COMPARISON_LEVEL},
    {"<=", GC_LESS_EQUAL, GC_COMPARISON_LEVEL},
    {">", GC_GREATER, GC_COMPARISON_LEVEL},
    {">=", GC_GREATER_EQUAL, GC_COMPARISON_LEVEL},
    {"==", GC_EQUAL, GC_COMPARISON_LEVEL},
    {"=", GC_EQUAL, GC_COMPARISON_LEVEL},
    {"!=", GC_NOT_EQUAL, GC_COMPARISON_LEVEL},
    {"|", GC_BIT_OR, GC_BIT_OR_LEVEL},
    {"^", GC_BIT_XOR, GC_BIT_XOR_LEVEL},
    {"&", GC_BIT_AND, GC_BIT_AND_LEVEL},
    {"<<", GC_SHIFT_LEFT, GC_SHIFT_LEVEL},
    {">>", GC_SHIFT_RIGHT, GC_SHIFT_LEVEL},
    {"+", GC_ADD, GC_SUM_LEVEL},
    {"-", GC_SUBTRACT, GC_SUM_LEVEL},
    {"*", GC_MULTIPLY, GC_PRODUCT_LEVEL},
    {"/", GC_DIVIDE, GC_PRODUCT_LEVEL},
    {"%", GC_MODULO, GC_PRODUCT_LEVEL},
    {"-", GC_NEGATE, GC_UNARY_LEVEL},
    {"~", GC_COMPLEMENT, GC_UNARY_LEVEL},
    {"**", GC_POWER, GC_POWER_LEVEL},
    {"abs", GC_ABS, GC_FUNCTION_LEVEL},
    {"sqrt", GC_SQRT, GC_FUNCTION_LEVEL},
    {"floor", GC_FLOOR, GC_FUNCTION_LEVEL},
    {"ceil", GC_CEIL, GC_FUNCTION_LEVEL},
    {"log", GC_LOG, GC_FUNCTION_LEVEL},
    {"log2", GC_LOG2, GC_FUNCTION_LEVEL},
    {"log10", GC_LOG10, GC_FUNCTION_LEVEL},
    {"exp", GC_EXP, GC_FUNCTION_LEVEL},
    {"sigmoid", GC_SIGMOID, GC_FUNCTION_LEVEL},
    {"hypot", GC_HYPOT, GC_FUNCTION_LEVEL},
    {"atan2", GC_ATAN2, GC_FUNCTION_LEVEL},
    {"min", GC_MIN, GC_FUNCTION_LEVEL},
    {"max", GC_MAX, GC_FUNCTION_LEVEL},
    {"isnan", GC_IS_NAN, GC_FUNCTION_LEVEL},
    {"isinf", GC_IS_INF, GC_FUNCTION_LEVEL},
    {"isfinite", GC_IS_FINITE, GC_FUNCTION_LEVEL},
};

const gc_symbol *gc_find_symbol(gc_token token, gc_level level) {
    if (token.kind != GC_TOKEN_SYMBOL && token.kind != GC_TOKEN_WORD) return NULL;
    for (size_t k = 0; k < GC_LENGTH(symbols); k++)
        if (symbols[k].level == level && gc_token_is(token, symbols[k].spelling)) return &symbols[k];
    return NULL;
}

const char *gc_spelling_of(gc_op op) {
    for (size_t k = 0; k < GC_LENGTH(symbols); k++)
        if (symbols[k].op == op) return symbols[k].spelling;
    return NULL;
}
