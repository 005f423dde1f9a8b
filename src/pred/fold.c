#include "pred/fold.h"

#include "pred/operations.h"

#define OPERATION(op, type, Operand, Result, expression)                                                     \
    case GC_OPCODE(op, type): {                                                                              \
        Operand a, b;                                                                                        \
        memcpy(&a, &left, sizeof a);                                                                         \
        memcpy(&b, &right, sizeof b);                                                                        \
        const Result value = (Result)(expression);                                                           \
        memcpy(&result, &value, sizeof value);                                                               \
        return result;                                                                                       \
    }

static uint64_t calculate(gc_op op, gc_type domain, uint64_t left, uint64_t right) {
    uint64_t result = 0;
    switch (GC_OPCODE(op, domain)) {
        GC_OPERATIONS(OPERATION)
        GC_LIBM_OPERATIONS(OPERATION)
    default: return left; // floor, ceil and abs, where they change no value of the type
    }
}

#undef OPERATION

long double gc_fold(gc_op op, gc_type domain, long double a, long double b) {
    if (op == GC_IS_NAN) return isnan(a) != 0;
    if (op == GC_IS_INF) return isinf(a) != 0;
    if (op == GC_IS_FINITE) return isfinite(a) != 0;
    return gc_value_of(domain, calculate(op, domain, gc_bits_of(domain, a), gc_bits_of(domain, b)));
}

bool gc_fold_comparison(gc_op op, long double a, long double b) {
    if (a < b) return op == GC_LESS || op == GC_LESS_EQUAL || op == GC_NOT_EQUAL;
    if (a > b) return op == GC_GREATER || op == GC_GREATER_EQUAL || op == GC_NOT_EQUAL;
    if (a == b) return op == GC_EQUAL || op == GC_LESS_EQUAL || op == GC_GREATER_EQUAL;
    return op == GC_NOT_EQUAL;
}
