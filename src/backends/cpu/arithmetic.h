// The operations on a block's registers. A part of interpreter.h.
#pragma once
#include "backends/cpu/kernels.h"
#include "backends/cpu/rewrite.h"
#include "pred/operations.h"

// Where a register's values are. Neither a dense column nor a constant is copied into it without need.
typedef struct {
    const uint8_t *values;
    const gc_instruction *constant; // not yet spread over the register; or NULL
} operand;

GC_OUT_OF_LINE void spread(const gc_instruction *constant, gc_register *home, size_t count) {
    const uint64_t word = gc_repeated(constant->constant, constant->type == GC_F32 ? 4 : 8);
    for (size_t k = 0; k < (constant->type == GC_F32 ? count / 2 : count); k++)
        ((uint64_t *)home->bytes)[k] = word;
}

GC_INLINE const uint8_t *values_of(operand *o, gc_register *home, size_t count) {
    if (o->constant) spread(o->constant, home, count);
    o->constant = NULL;
    return o->values;
}

// Sets `count` results, where `a` and `b` are the operands at k. An operand may be a column, at any
// alignment. The inner loop becomes a few vector instructions in a row.
#define FOR_EACH(Operand, Result, count, group, expression)                                                  \
    for (size_t first = 0; first < (count); first += (group))                                                \
        for (size_t lane = 0; lane < (group); lane++) {                                                      \
            typedef Operand unaligned __attribute__((aligned(1)));                                           \
            const size_t k = first + lane;                                                                   \
            __attribute__((unused)) const Operand a = ((const unaligned *)left)[k],                          \
                                                  b = ((const unaligned *)right)[k * right_step];            \
            ((Result *)result)[k] = (Result)(expression);                                                    \
        }                                                                                                    \
    break

#define OPERATION(op, type, Operand, Result, expression)                                                     \
    case GC_OPCODE(op, type):                                                                                \
        FOR_EACH(Operand, Result, count, GC_VECTOR_BYTES < 32 ? 32 : GC_VECTOR_BYTES, expression);

GC_INLINE void calculate_any(const gc_instruction *step, void *restrict result, const void *restrict left,
                             const void *restrict right, size_t right_step, size_t count) {
    switch (GC_OPCODE(step->op, step->type)) {
        GC_OPERATIONS(OPERATION)
        GC_LIBM_OPERATIONS(OPERATION)
        GC_COMPARISONS(OPERATION)
    case GC_OPCODE(GC_NOT, GC_BOOL): FOR_EACH(uint64_t, uint64_t, count / 64, 1, ~a);
    case GC_OPCODE(GC_AND, GC_BOOL): FOR_EACH(uint64_t, uint64_t, count / 64, 1, a & b);
    case GC_OPCODE(GC_OR, GC_BOOL): FOR_EACH(uint64_t, uint64_t, count / 64, 1, a | b);
    case GC_OPCODE(GC_XOR, GC_BOOL): FOR_EACH(uint64_t, uint64_t, count / 64, 1, a ^ b);
    case GC_OPCODE(GC_FROM_FLAG, GC_BOOL):
        FOR_EACH(uint64_t, uint64_t, count, 64, ((const uint64_t *)left)[first / 64] >> lane & 1);
    default: break;
    }
}

#undef OPERATION
#undef FOR_EACH

GC_OUT_OF_LINE void calculate(const gc_instruction *step, void *restrict result, const void *restrict left,
                              const void *restrict right, size_t count) {
    calculate_any(step, result, left, right, 1, count);
}

GC_OUT_OF_LINE void calculate_with_constant(const gc_instruction *step, void *restrict result,
                                            const void *restrict left, uint64_t constant, size_t count) {
    calculate_any(step, result, left, &constant, 0, count);
}

// Gives the values of one operand, and returns the other: the right one, or a constant that may as well be
// there.
GC_INLINE operand order_operands(const gc_instruction *step, operand *operands, gc_register *registers,
                                 size_t count, const uint8_t **values) {
    const bool swaps = operands[step->left].constant && (step->op == GC_ADD || step->op == GC_MULTIPLY);
    const size_t left = swaps ? step->right : step->left;
    *values = values_of(&operands[left], &registers[left], count);
    return operands[swaps ? step->left : step->right];
}

static void operate(const gc_instruction *step, operand *operands, gc_register *registers, void *result,
                    size_t count) {
    const uint8_t *left;
    const operand right = order_operands(step, operands, registers, count, &left);
    if (right.constant)
        calculate_with_constant(step, result, left, right.constant->constant, count);
    else
        calculate(step, result, left, right.values, count);
}

// --- Two operations on floats in one pass: (a first b) second c ---

typedef enum { PLUS, MINUS, TIMES, TAKEN_FROM, SQUARED } pair_op;

typedef struct {
    const uint8_t *a;
    operand b, c;
    uint8_t *result; // may be an operand's register
    size_t count;
    pair_op first, second;
} pair;

typedef float f32_vector __attribute__((vector_size(GC_VECTOR_BYTES)));
typedef double f64_vector __attribute__((vector_size(GC_VECTOR_BYTES)));
typedef uint64_t bits_vector __attribute__((vector_size(GC_VECTOR_BYTES)));

#define APPLY(op, a, b)                                                                                      \
    ((op) == PLUS         ? (a) + (b)                                                                        \
     : (op) == MINUS      ? (a) - (b)                                                                        \
     : (op) == TIMES      ? (a) * (b)                                                                        \
     : (op) == TAKEN_FROM ? (b) - (a)                                                                        \
                          : (a) * (a))

GC_INLINE bits_vector apply(pair_op op, bits_vector a, bits_vector b, size_t width) {
    return width == 4 ? (bits_vector)APPLY(op, (f32_vector)a, (f32_vector)b)
                      : (bits_vector)APPLY(op, (f64_vector)a, (f64_vector)b);
}

#undef APPLY

GC_INLINE void calculate_pair_any(pair p, pair_op first, pair_op second, bool b_is_constant,
                                  bool c_is_constant, size_t width) {
    bits_vector a, b = {0}, c = {0};
    if (b_is_constant) b += gc_repeated(p.b.constant->constant, width);
    if (c_is_constant) c += gc_repeated(p.c.constant->constant, width);
    for (size_t done = 0; done < p.count * width; done += 4 * sizeof a) {
#pragma GCC unroll 4
        for (size_t k = 0; k < 4; k++) {
            const size_t at = done + k * sizeof a;
            memcpy(&a, p.a + at, sizeof a);
            if (!b_is_constant) memcpy(&b, p.b.values + at, sizeof b);
            if (!c_is_constant && second != SQUARED) memcpy(&c, p.c.values + at, sizeof c);
            a = apply(second, apply(first, a, b, width), c, width);
            memcpy(p.result + at, &a, sizeof a);
        }
    }
}

// Each of these three turns something more of the pair into constants for the compiler.
GC_INLINE void calculate_pair_of(pair p, pair_op first, pair_op second, size_t width) {
    if (p.c.constant && second != SQUARED)
        p.b.constant ? calculate_pair_any(p, first, second, true, true, width)
                     : calculate_pair_any(p, first, second, false, true, width);
    else
        p.b.constant ? calculate_pair_any(p, first, second, true, false, width)
                     : calculate_pair_any(p, first, second, false, false, width);
}

GC_INLINE void calculate_pair_after(pair p, pair_op first, size_t width) {
    switch (p.second) {
    case PLUS: calculate_pair_of(p, first, PLUS, width); break;
    case MINUS: calculate_pair_of(p, first, MINUS, width); break;
    case TIMES: calculate_pair_of(p, first, TIMES, width); break;
    case TAKEN_FROM: calculate_pair_of(p, first, TAKEN_FROM, width); break;
    case SQUARED: calculate_pair_of(p, first, SQUARED, width); break;
    }
}

GC_INLINE void calculate_pair(pair p, size_t width) {
    switch (p.first) {
    case PLUS: calculate_pair_after(p, PLUS, width); break;
    case MINUS: calculate_pair_after(p, MINUS, width); break;
    default: calculate_pair_after(p, TIMES, width); break;
    }
}

static pair_op pair_op_of(const gc_instruction *step) {
    return step->op == GC_ADD ? PLUS : step->op == GC_SUBTRACT ? MINUS : TIMES;
}

// Does an instruction, its partner, and any constant between them.
GC_OUT_OF_LINE void operate_in_pair(const gc_instruction *first, operand *operands, gc_register *registers,
                                    size_t count) {
    const gc_instruction *second = gc_partner(first);
    pair p = {.result = registers[second->result].bytes, count, pair_op_of(first), pair_op_of(second)};
    p.b = order_operands(first, operands, registers, count, &p.a);
    if (second > first + 1)
        operands[first[1].result] = (operand){registers[first[1].result].bytes, first + 1};
    p.c = operands[second->left == first->result ? second->right : second->left];
    if (second->right == first->result)
        p.second = second->left == first->result ? SQUARED : p.second == MINUS ? TAKEN_FROM : p.second;
    first->type == GC_F32 ? calculate_pair(p, 4) : calculate_pair(p, 8);
    operands[second->result] = (operand){p.result, NULL};
}
