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
    case GC_LOG: return log(a);
    case GC_LOG2: return log2(a);
    case GC_LOG10: return log10(a);
    case GC_EXP: return exp(a);
    case GC_SIGMOID: return 1 / (1 + exp(-a));
    case GC_TO_F64: return a;
    case GC_POWER: return pow(a, b);
    case GC_HYPOT: return hypot(a, b);
    case GC_ATAN2: return atan2(a, b);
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

long double gc_reference_apply(gc_op op, gc_type domain, long double a, long double b) {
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

// A 16-bit float, from the definition of its fields.
static long double decode_half(unsigned bits, int fraction_bits) {
    const int top_exponent = 0x7FFF >> fraction_bits, bias = top_exponent / 2;
    const int exponent = (int)(bits & 0x7FFF) >> fraction_bits,
              fraction = (int)bits & ((1 << fraction_bits) - 1);
    const long double sign = bits >> 15 ? -1 : 1;
    if (exponent == top_exponent) return fraction ? NAN : sign * INFINITY;
    if (exponent == 0) return sign * ldexpl(fraction, 1 - bias - fraction_bits);
    return sign * ldexpl(fraction + (1 << fraction_bits), exponent - bias - fraction_bits);
}

// An 8-bit float that has a sign and no infinity.
static long double decode_finite_byte(unsigned bits, int fraction_bits, int bias) {
    const int exponent = (int)(bits & 0x7F) >> fraction_bits, fraction = (int)bits % (1 << fraction_bits);
    const long double significand = ldexpl(fraction, -fraction_bits) + (exponent > 0);
    return (bits >> 7 ? -1 : 1) * ldexpl(significand, (exponent ? exponent : 1) - bias);
}

static long double read_value(gc_type type, bool big_endian, const uint8_t *at) {
    const size_t width = gc_type_width(type);
    union {
        uint8_t bytes[8];
        int8_t i8;
        int16_t i16;
        int32_t i32;
        int64_t i64;
        uint64_t u64;
        float f32;
        double f64;
    } value = {.u64 = 0};
    for (size_t k = 0; k < width; k++)
        value.bytes[k] = at[big_endian ? width - 1 - k : k];
    switch (type) {
    case GC_I8: return value.i8;
    case GC_I16: return value.i16;
    case GC_I32: return value.i32;
    case GC_I64: return value.i64;
    case GC_F8E4M3: return (*at & 0x7F) == 0x7F ? NAN : decode_finite_byte(*at, 3, 7);
    case GC_F8E5M2: return decode_half((unsigned)*at << 8, 10);
    case GC_F8E4M3FNUZ: return *at == 0x80 ? NAN : decode_finite_byte(*at, 3, 8);
    case GC_F8E5M2FNUZ: return *at == 0x80 ? NAN : decode_finite_byte(*at, 2, 16);
    case GC_F8E8M0: return *at == 0xFF ? NAN : ldexpl(1, *at - 127);
    case GC_F16: return decode_half((unsigned)value.u64, 10);
    case GC_BF16: return decode_half((unsigned)value.u64, 7);
    case GC_F32: return value.f32;
    case GC_F64:
    case GC_NUMBER: return value.f64;
    case GC_BOOL: return value.u64 != 0;
    default: return value.u64;
    }
}

// Row -1 is the one before the batch.
static long double read_field(const gc_use *use, gc_location place, const gc_batch *batch, ptrdiff_t row,
                              size_t item) {
    const gc_column *column = &batch->columns[place.column];
    const uint8_t *at = (row < 0 ? column->previous : column->data + row * column->stride) + place.offset +
                        item * gc_type_width(use->field.type);
    const long double value = read_value(use->field.type, use->field.big_endian, at);
    const long double residual = use->needs_residual ? read_value(GC_F64, false, at + sizeof(double)) : 0;
    return residual == 0 ? value : value + residual;
}

static int order_values(const void *left, const void *right) {
    const long double a = *(const long double *)left, b = *(const long double *)right;
    return (a > b) - (a < b);
}

// What a lookup's operand is compared with, in order, and without NaN.
static bool sort_list(const gc_tree *tree, const gc_node *node, gc_buffer *sorted, gc_error *error) {
    const gc_list *list = &gc_lookup_of(tree, node)->list;
    if (!gc_buffer_reserve(sorted, list->count * sizeof(long double), error)) return false;
    for (size_t k = 0; k < list->count; k++) {
        const long double item =
            gc_constant_to_compare(gc_list_item(list, k), gc_node_at(tree, node->left)->type);
        if (!isnan(item) && !gc_buffer_append(sorted, &item, sizeof item, error)) return false;
    }
    qsort(sorted->data, GC_COUNT(*sorted, long double), sizeof(long double), order_values);
    return true;
}

static bool is_in(const gc_buffer *sorted, long double value) {
    return !isnan(value) &&
           bsearch(&value, sorted->data, GC_COUNT(*sorted, long double), sizeof value, order_values);
}

typedef struct {
    const gc_tree *tree;
    const gc_location *locations;
    const gc_batch *batch;
    const gc_buffer *lists;
    long double *values; // of each node
    size_t row;
} evaluation;

static void evaluate(const evaluation *e, gc_node_id first, gc_node_id last, size_t item);

// Joins the items of a piece whose remainders, by `partials`, are `count` from `first` on. They exist up to
// `end`.
static long double join_items(const evaluation *e, const gc_node *node, size_t first, size_t count,
                              size_t partials, size_t end) {
    if (count > 1) {
        const long double left = join_items(e, node, first, count / 2, partials, end);
        return first + count / 2 >= end
                   ? left
                   : gc_reference_apply(node->combine, node->domain, left,
                                        join_items(e, node, first + count / 2, count / 2, partials, end));
    }
    long double joined = 0;
    for (size_t item = first; item < end; item += partials) {
        evaluate(e, node->right, node->left, item);
        joined = item == first
                     ? e->values[node->left]
                     : gc_reference_apply(node->combine, node->domain, joined, e->values[node->left]);
    }
    return joined;
}

static long double reduce(const evaluation *e, const gc_node *node) {
    const size_t items = node->items, piece = 16384;
    const size_t partials = items <= 24    ? 4
                            : items <= 48  ? 8
                            : items <= 96  ? 16
                            : items <= 192 ? 32
                            : items <= 384 ? 64
                                           : 128;
    long double joined = 0;
    for (size_t first = 0; first < items; first += piece) {
        const long double part =
            join_items(e, node, first, partials, partials, first + piece < items ? first + piece : items);
        joined = first ? gc_reference_apply(node->combine, node->domain, joined, part) : part;
    }
    return joined;
}

// NaN for an index that is out of range.
static long double gather(const gc_indexed *array, gc_type type, long double index) {
    if (index < 0) index += array->length;
    return index >= 0 && index < array->length
               ? read_value(type, false, array->data + (ptrdiff_t)index * array->stride)
               : NAN;
}

static void evaluate(const evaluation *e, gc_node_id first, gc_node_id last, size_t item) {
    long double *values = e->values;
    for (gc_node_id id = first; id <= last; id++) {
        const gc_node *node = gc_node_at(e->tree, id);
        if (node->previous && e->row == 0 && !e->batch->has_previous)
            values[id] = NAN;
        else if (node->op == GC_CONSTANT)
            values[id] = node->exact;
        else if (node->op == GC_INDEX)
            values[id] = (long double)(e->batch->first_index + e->row) - node->previous;
        else if (node->op == GC_FIELD)
            values[id] = read_field(gc_use_of(e->tree, node), e->locations[node->use], e->batch,
                                    (ptrdiff_t)e->row - node->previous, node->items ? item : 0);
        else if (node->op == GC_REDUCE)
            values[id] = reduce(e, node);
        else if (node->op == GC_GATHER)
            values[id] = gather(&e->batch->indexed[node->use], node->type, values[node->left]);
        else if (node->op == GC_ROUND || node->op == GC_ROUND_TO_COMPARE)
            values[id] = (node->op == GC_ROUND ? gc_constant_as : gc_constant_to_compare)(
                (gc_constant){.exact = values[node->left]}, node->domain);
        else if (node->op == GC_LOOKUP)
            values[id] = is_in(&e->lists[id], values[node->left]);
        else
            values[id] = gc_reference_apply(node->op, node->domain, values[node->left], values[node->right]);
    }
}

bool gc_reference_select(const gc_tree *tree, const gc_location *locations, const gc_batch *batch,
                         uint8_t *selected, gc_error *error) {
    long double *values = gc_allocate(tree->root + 1, sizeof *values, error);
    gc_buffer *lists = gc_allocate(tree->root + 1, sizeof *lists, error);
    bool ok = values && lists;
    for (gc_node_id id = 0; ok && id <= tree->root; id++)
        if (gc_node_at(tree, id)->op == GC_LOOKUP)
            ok = sort_list(tree, gc_node_at(tree, id), &lists[id], error);
    for (size_t row = 0; ok && row < batch->count; row++) {
        evaluate(&(evaluation){tree, locations, batch, lists, values, row}, 0, tree->root, 0);
        selected[row] = values[tree->root] != 0;
    }
    for (gc_node_id id = 0; lists && id <= tree->root; id++)
        gc_buffer_release(&lists[id]);
    free(lists);
    free(values);
    return ok;
}
