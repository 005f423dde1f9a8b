#include "pred/lower/rounding.h"

// A register has no type, so these may take a double's bits.
static step_id with_bits(compiler *c, gc_op op, step_id value, uint64_t bits) {
    return operate(c, op, GC_U64, value, constant(c, GC_U64, bits));
}

static step_id with_number(compiler *c, gc_op op, gc_type type, step_id value, long double number) {
    return operate(c, op, type, value, constant(c, type, number));
}

// Adding a number whose last bit is worth the narrow type's, and taking it away, leaves the nearest of that
// type's values. They are then scaled to reach as far as an f32's do, so that they overflow alike.
static step_id round_to(compiler *c, step_id value, gc_type type) {
    if (type == GC_F32) return operate(c, GC_TO_F32, GC_F64, value, value);
    const int bias = gc_exponent_bias(type);
    step_id shifter = with_bits(c, GC_BIT_AND, value, gc_bits_of(GC_F64, INFINITY));
    shifter = with_number(c, GC_MAX, GC_F64, shifter, ldexpl(1, 1 - bias));
    shifter = with_number(c, GC_MIN, GC_F64, shifter, ldexpl(1, 1 + bias));
    shifter = with_number(c, GC_MULTIPLY, GC_F64, shifter, ldexpl(1.5L, 52 - gc_type_fraction_bits(type)));
    step_id near = operate(c, GC_SUBTRACT, GC_F64, operate(c, GC_ADD, GC_F64, value, shifter), shifter);
    near = operate(c, GC_BIT_OR, GC_U64, near, with_bits(c, GC_BIT_AND, value, gc_bits_of(GC_F64, -0.0L)));
    near = with_number(c, GC_MULTIPLY, GC_F64, near, ldexpl(1, 127 - bias));
    return with_number(c, GC_MULTIPLY, GC_F32, round_to(c, near, GC_F32), ldexpl(1, bias - 127));
}

step_id gc_lower_rounding(compiler *c, const gc_node *node) {
    const step_id exact = value_as(c, node->left, GC_F64), narrow = round_to(c, exact, node->domain);
    if (node->op == GC_ROUND) return narrow;
    // The exact value stays where the rounded one is zero or infinite.
    gc_range ordinary = gc_range_for(GC_F32, GC_GREATER, 0);
    const gc_range finite = gc_range_for(GC_F32, GC_LESS, INFINITY);
    gc_range_intersect(&ordinary, &finite);
    ordinary.keep >>= 1;
    const step_id is_ordinary = test_value(c, narrow, GC_F32, ordinary),
                  one = operate(c, GC_FROM_FLAG, GC_BOOL, is_ordinary, is_ordinary),
                  change =
                      operate(c, GC_BIT_XOR, GC_U64, exact, operate(c, GC_TO_F64, GC_F32, narrow, narrow));
    return operate(c, GC_BIT_XOR, GC_U64, exact, operate(c, GC_MULTIPLY, GC_U64, change, one));
}
