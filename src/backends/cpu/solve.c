// Rounding keeps order, so a chain of operations with constants is monotonic, unless an integer wraps or NaN
// arises. The values of the field that pass a test of the chain then form a range, which bisection finds.
#include "backends/cpu/solve.h"

#include "base/bits.h"
#include "pred/fold.h"
#include "pred/range.h"

enum { MOST_LINKS = 6 };

typedef struct {
    gc_op op;
    gc_type domain;
    bool constant_is_left;
    long double constant;
} link;

// What a register is known to hold.
typedef struct {
    gc_monotonic function;        // of a field
    long double magnitude;        // that an integer result can't pass
    const gc_instruction *source; // loads that field, or a constant; NULL if nothing is known
    size_t length;
    link links[MOST_LINKS];
} chain;

static long double apply(const gc_monotonic *function, long double value) {
    const chain *c = (const chain *)function;
    for (const link *l = c->links; l < c->links + c->length; l++)
        value = l->op == GC_TO_F64    ? (double)value
                : l->constant_is_left ? gc_fold(l->op, l->domain, l->constant, value)
                                      : gc_fold(l->op, l->domain, value, l->constant);
    return value;
}

static bool holds(const chain *c, gc_op source) {
    return c->source && c->source->op == source;
}

// Also works out how large the result may be.
static bool keeps_order(const link *l, long double *magnitude) {
    const bool is_float = gc_is_float(l->domain);
    if (!isfinite(l->constant)) return false;
    switch (l->op) {
    case GC_TO_F64:
    case GC_FLOOR:
    case GC_CEIL: return true;
    case GC_SHIFT_RIGHT: return !l->constant_is_left;
    case GC_DIVIDE: return !l->constant_is_left && l->constant != 0;
    case GC_NEGATE:
    case GC_ADD:
    case GC_SUBTRACT: *magnitude += fabsl(l->constant); break;
    case GC_MULTIPLY:
        if (l->constant == 0) return false;
        *magnitude *= fabsl(l->constant);
        break;
    default: return false;
    }
    return is_float || (l->domain == GC_I64 && *magnitude < 0x1p62L);
}

// False unless the step adds a link to the chain in one of its operands.
static bool extend(const gc_instruction *step, const chain *registers, chain *result) {
    link next = {(gc_op)step->op, (gc_type)step->type, holds(&registers[step->left], GC_CONSTANT), 0};
    const chain *operand = &registers[next.constant_is_left ? step->right : step->left];
    const chain *other = &registers[next.constant_is_left ? step->left : step->right];
    if (!holds(operand, GC_FIELD) || operand->function.result != next.domain || operand->length == MOST_LINKS)
        return false;
    if (gc_arity(next.op) == 2) {
        if (!holds(other, GC_CONSTANT)) return false;
        next.constant = gc_value_of(next.domain, other->source->constant);
    }
    *result = *operand;
    result->links[result->length++] = next;
    if (next.op == GC_TO_F64) result->function.result = GC_F64;
    return keeps_order(&next, &result->magnitude);
}

static void solve(gc_instruction *test, const chain *tested) {
    gc_instruction solved = *tested->source;
    if (tested->function.result != test->type ||
        !gc_range_preimage(&tested->function, &test->range, &solved.range))
        return;
    solved.op = GC_TEST_FIELD;
    solved.result = test->result;
    solved.range.big_endian = tested->source->range.big_endian;
    *test = solved;
}

void gc_solve_for_fields(gc_program *program) {
    chain registers[GC_MAX_REGISTERS] = {0};
    for (gc_instruction *step = program->instructions + program->start;
         step < program->instructions + program->length; step++) {
        chain *result = &registers[step->result];
        if (step->op == GC_TEST && holds(&registers[step->left], GC_FIELD))
            solve(step, &registers[step->left]);
        if (step->op == GC_FIELD || step->op == GC_CONSTANT)
            *result = (chain){.function = {step->type, gc_widened(step->type), apply},
                              .source = step,
                              .magnitude = gc_range_ones(gc_type_width(step->type))};
        else if (gc_arity(step->op) == 0 || !extend(step, registers, result))
            result->source = NULL;
    }
}
