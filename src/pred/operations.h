// What each arithmetic instruction computes from operands a and b. The CPU and GPU interpreters both
// expand these lists, as X(op, type, C type of the operands, C type of the result, expression).
#pragma once
#include "pred/program.h"

#define GC_OPCODE(op, type) ((op)*32 + (type))

// Signed results are computed as unsigned, where wrapping is defined.
GC_SHARED uint64_t gc_signed_modulo(int64_t a, int64_t b) {
    if (b == 0 || b == -1) return 0;
    const int64_t remainder = a % b;
    return (uint64_t)(remainder != 0 && (remainder < 0) != (b < 0) ? remainder + b : remainder);
}

GC_SHARED double gc_float_modulo(double a, double b) {
    const double remainder = fmod(a, b);
    return remainder == 0 ? copysign(0.0, b) : (remainder < 0) != (b < 0) ? remainder + b : remainder;
}

// clang-format off
#define GC_WRAPPING_OPERATIONS(X, type)                                        \
    X(GC_NEGATE,      type, uint64_t, uint64_t, -a)                            \
    X(GC_COMPLEMENT,  type, uint64_t, uint64_t, ~a)                            \
    X(GC_ADD,         type, uint64_t, uint64_t, a + b)                         \
    X(GC_SUBTRACT,    type, uint64_t, uint64_t, a - b)                         \
    X(GC_MULTIPLY,    type, uint64_t, uint64_t, a * b)                         \
    X(GC_BIT_AND,     type, uint64_t, uint64_t, a & b)                         \
    X(GC_BIT_OR,      type, uint64_t, uint64_t, a | b)                         \
    X(GC_BIT_XOR,     type, uint64_t, uint64_t, a ^ b)                         \
    X(GC_SHIFT_LEFT,  type, uint64_t, uint64_t, b < 64 ? a << b : 0)

#define GC_FLOAT_OPERATIONS(X, type, T, suffix)                                \
    X(GC_NEGATE,      type, T, T, -a)                                          \
    X(GC_ABS,         type, T, T, fabs##suffix(a))                             \
    X(GC_SQRT,        type, T, T, sqrt##suffix(a))                             \
    X(GC_FLOOR,       type, T, T, floor##suffix(a))                            \
    X(GC_CEIL,        type, T, T, ceil##suffix(a))                             \
    X(GC_ADD,         type, T, T, a + b)                                       \
    X(GC_SUBTRACT,    type, T, T, a - b)                                       \
    X(GC_MULTIPLY,    type, T, T, a * b)                                       \
    X(GC_DIVIDE,      type, T, T, a / b)                                       \
    X(GC_MODULO,      type, T, T, (T)gc_float_modulo(a, b))                    \
    X(GC_MIN,         type, T, T, ((a < b) | (a != a)) ? a : b)                \
    X(GC_MAX,         type, T, T, ((a > b) | (a != a)) ? a : b)

#define GC_OPERATIONS(X)                                                       \
    GC_WRAPPING_OPERATIONS(X, GC_I64)                                          \
    GC_WRAPPING_OPERATIONS(X, GC_U64)                                          \
    GC_FLOAT_OPERATIONS(X, GC_F32, float, f)                                   \
    GC_FLOAT_OPERATIONS(X, GC_F64, double, )                                   \
    X(GC_ABS,         GC_I64, uint64_t, uint64_t, (int64_t)a < 0 ? -a : a)     \
    X(GC_MODULO,      GC_I64, int64_t,  uint64_t, gc_signed_modulo(a, b))      \
    X(GC_MODULO,      GC_U64, uint64_t, uint64_t, b ? a % b : 0)               \
    X(GC_SHIFT_RIGHT, GC_I64, int64_t,  int64_t,  a >> ((uint64_t)b < 64 ? b : 63)) \
    X(GC_SHIFT_RIGHT, GC_U64, uint64_t, uint64_t, b < 64 ? a >> b : 0)         \
    X(GC_MIN,         GC_I64, int64_t,  int64_t,  a < b ? a : b)               \
    X(GC_MIN,         GC_U64, uint64_t, uint64_t, a < b ? a : b)               \
    X(GC_MAX,         GC_I64, int64_t,  int64_t,  a > b ? a : b)               \
    X(GC_MAX,         GC_U64, uint64_t, uint64_t, a > b ? a : b)               \
    X(GC_TO_F64,      GC_I64, int64_t,  double,   (double)a)                   \
    X(GC_TO_F64,      GC_U64, uint64_t, double,   (double)a)                   \
    X(GC_TO_F64,      GC_F32, float,    double,   (double)a)                   \
    X(GC_TO_F32,      GC_F64, double,   float,    (float)a)

// Not for the GPU.
#define GC_LIBM_OPERATIONS(X)                                                  \
    X(GC_LOG,         GC_F64, double, double, log(a))                          \
    X(GC_LOG2,        GC_F64, double, double, log2(a))                         \
    X(GC_LOG10,       GC_F64, double, double, log10(a))                        \
    X(GC_EXP,         GC_F64, double, double, exp(a))                          \
    X(GC_SIGMOID,     GC_F64, double, double, 1 / (1 + exp(-a)))               \
    X(GC_POWER,       GC_F64, double, double, pow(a, b))                       \
    X(GC_HYPOT,       GC_F64, double, double, hypot(a, b))                     \
    X(GC_ATAN2,       GC_F64, double, double, atan2(a, b))

// The other three comparisons are compiled into these.
#define GC_COMPARISONS_OF(X, type, T)                                          \
    X(GC_LESS,        type, T, uint8_t, a < b)                                 \
    X(GC_LESS_EQUAL,  type, T, uint8_t, a <= b)                                \
    X(GC_EQUAL,       type, T, uint8_t, a == b)

#define GC_COMPARISONS(X)                                                      \
    GC_COMPARISONS_OF(X, GC_I64, int64_t)                                      \
    GC_COMPARISONS_OF(X, GC_U64, uint64_t)                                     \
    GC_COMPARISONS_OF(X, GC_F32, float)                                        \
    GC_COMPARISONS_OF(X, GC_F64, double)
// clang-format on
