#include "pred/reference.h"

#include <stdlib.h>

static long double compare(gc_op op, long double a, long double b) {
    switch (op) {
    case GC_LESS: return a < b;
    case GC_LESS_EQUAL: return a <= b;
    case GC_GREATER: return a > b;
    case GC_GREATER_EQUAL: return a >= b;
    case GC_EQUAL: return a == b;
    default: return a != b;
    }
}

// An f32 operation done in a double and rounded again gives the same result.
static double apply_float(gc_op op, double a, double b) {
    const double remainder = op == GC_MODULO ? fmod(a, b) : 0;
    switch (op) {
    case GC_NEGATE: return -a;
    case GC_ABS: return fabs(a);
    case GC_SQRT: return sqrt(a);
    case GC_FLOOR: return floor(a);
    case GC_CEIL: return ceil(a);
    case GC_ADD: return a + b;
    case GC_SUBTRACT: return a - b;
    case GC_MULTIPLY: return a * b;
    case GC_DIVIDE: return a / b;
    case GC_MODULO:
        if (remainder == 0) return signbit(b) ? -0.0 : 0.0;
        return !signbit(remainder) == !signbit(b) ? remainder : remainder + b;
    default:
        if (isnan(a) || isnan(b)) return NAN;
        return (op == GC_MIN ? a < b : a > b) ? a : b;
    }
}

// Works in 128 bits, where only a product can overflow; the caller keeps the low 64.
static __int128 apply_integer(gc_op op, __int128 a, __int128 b) {
    const bool shifts_all_out = b < 0 || b > 63;
    switch (op) {
    case GC_NEGATE: return -a;
    case GC_COMPLEMENT: return ~a;
    case GC_ABS: return a < 0 ? -a : a;
    case GC_ADD: return a + b;
    case GC_SUBTRACT: return a - b;
    case GC_MULTIPLY: return (uint64_t)((unsigned __int128)a * (unsigned __int128)b);
    case GC_MODULO: return b == 0 ? 0 : (a % b + b) % b;
    case GC_MIN: return a < b ? a : b;
    case GC_MAX: return a > b ? a : b;
    case GC_BIT_AND: return a & b;
    case GC_BIT_OR: return a | b;
    case GC_BIT_XOR: return a ^ b;
    case GC_SHIFT_LEFT: return shifts_all_out ? 0 : (uint64_t)a << b;
    case GC_SHIFT_RIGHT: return a >> (shifts_all_out ? 64 : b);
    default: return a; // floor and ceil
    }
}

static __int128 wrap(__int128 value, gc_type domain) {
    return domain == GC_U64 ? (__int128)(uint64_t)value : (__int128)(int64_t)value;
}

long double gc_apply(gc_op op, gc_type domain, long double a, long double b) {
    switch (op) {
    case GC_NOT: return a == 0;
    case GC_AND: return a != 0 && b != 0;
    case GC_OR: return a != 0 || b != 0;
    case GC_XOR: return a != b;
    case GC_IS_NAN: return isnan(a) != 0;
    case GC_IS_INF: return isinf(a) != 0;
    case GC_IS_FINITE: return isfinite(a) != 0;
    default: break;
    }
    if (gc_is_comparison(op)) return domain == GC_F64 ? compare(op, (double)a, (double)b) : compare(op, a, b);
    if (domain == GC_F64) return apply_float(op, (double)a, (double)b);
    if (domain == GC_F32) return (float)apply_float(op, (double)a, (double)b);
    if (isnan(a) || isnan(b)) return NAN;
    return (long double)wrap(apply_integer(op, wrap((__int128)a, domain), wrap((__int128)b, domain)), domain);
}

static long double read_field(const gc_use *use, const uint8_t *element) {
    const gc_field *field = &use->field;
    const uint8_t *at = element + field->offset;
    const long double value =
        gc_value_of(field->type, gc_load_bits(at, gc_type_width(field->type), field->big_endian));
    const long double residual =
        use->needs_residual ? gc_value_of(GC_F64, gc_load_bits(at + 8, 8, false)) : 0;
    return residual == 0 ? value : value + residual;
}

bool gc_reference_select(const gc_tree *tree, const uint8_t *elements, size_t count, uint64_t first_index,
                         uint8_t *selected, gc_error *error) {
    long double *values = gc_allocate(tree->root + 1, sizeof *values, error);
    if (!values) return false;
    for (size_t k = 0; k < count; k++) {
        const uint8_t *element = elements + k * tree->element_size;
        for (gc_node_id id = 0; id <= tree->root; id++) {
            const gc_node *node = gc_node_at(tree, id);
            if (node->op == GC_CONSTANT)
                values[id] = node->exact;
            else if (node->op == GC_INDEX)
                values[id] = (long double)(first_index + k);
            else if (node->op != GC_FIELD)
                values[id] = gc_apply(node->op, node->domain, values[node->left], values[node->right]);
            else if (node->previous && first_index + k == 0)
                values[id] = NAN;
            else
                values[id] = read_field(gc_use_of(tree, node),
                                        node->previous ? element - tree->element_size : element);
        }
        selected[k] = values[tree->root] != 0;
    }
    free(values);
    return true;
}
