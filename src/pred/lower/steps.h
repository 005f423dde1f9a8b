// The compiler's state and the steps that all of its parts build with. After an error each returns step 0.
#pragma once
#include "base/bits.h"
#include "pred/range.h"
#include "pred/schedule.h"
#include "pred/selection.h"

typedef uint32_t step_id;

typedef struct {
    const gc_tree *tree;
    const gc_location *locations;
    gc_compile_mode mode;
    gc_buffer steps;
    step_id *lowered; // for each node
    gc_error *error;
} compiler;

static inline step_id add(compiler *c, gc_instruction instruction, step_id left, step_id right) {
    const gc_step step = {instruction, left, right, false};
    if (c->error->code != GC_OK || !gc_buffer_append(&c->steps, &step, sizeof step, c->error)) return 0;
    return (step_id)(GC_COUNT(c->steps, gc_step) - 1);
}

// Marks a test that has just been added, and passes it on.
static inline step_id variable_if(bool is_variable, compiler *c, step_id test) {
    if (c->error->code == GC_OK && is_variable) GC_ITEMS(c->steps, gc_step)[test].is_variable = true;
    return test;
}

static inline step_id operate(compiler *c, gc_op op, gc_type type, step_id left, step_id right) {
    return add(c, (gc_instruction){.op = (uint8_t)op, .type = (uint8_t)type}, left, right);
}

static inline step_id constant(compiler *c, gc_type type, long double value) {
    return add(
        c, (gc_instruction){.op = GC_CONSTANT, .type = (uint8_t)type, .constant = gc_bits_of(type, value)}, 0,
        0);
}

// `shift` reaches the residual of a text field.
static inline step_id access_field(compiler *c, gc_op op, const gc_node *node, uint32_t shift,
                                   gc_range range) {
    const gc_field *field = &gc_use_of(c->tree, node)->field;
    range.width = (uint8_t)gc_type_width(field->type);
    range.big_endian = field->big_endian && range.width > 1;
    const gc_location place = c->locations[node->use];
    return add(c,
               (gc_instruction){.op = (uint8_t)op,
                                .type = (uint8_t)field->type,
                                .previous = node->previous,
                                .column = place.column,
                                .offset = place.offset + shift,
                                .items = node->items,
                                .range = range},
               0, 0);
}

static inline bool test_same_subject(const gc_step *a, const gc_step *b) {
    const gc_instruction *first = &a->instruction, *second = &b->instruction;
    if (first->op != second->op) return false;
    if (first->op == GC_TEST) return a->left == b->left;
    return first->op == GC_TEST_FIELD && first->column == second->column && first->offset == second->offset &&
           first->previous == second->previous && first->items == second->items;
}

// Folds logic on tests of one field, or one value, into a single test where it can.
static inline step_id logic(compiler *c, gc_op op, step_id left, step_id right) {
    if (c->error->code != GC_OK || !c->steps.data) return 0;
    const gc_step a = GC_ITEMS(c->steps, gc_step)[left], b = GC_ITEMS(c->steps, gc_step)[right];
    gc_instruction merged = a.instruction;

    const bool may_merge = op != GC_XOR && c->mode == GC_MERGE_TESTS && !a.is_variable && !b.is_variable;
    if (test_same_subject(&a, &b) && (op == GC_NOT || may_merge)) {
        // `not a` is a's opposite; `a or b` is the opposite of what their opposites share.
        gc_range other = b.instruction.range;
        if (op == GC_OR) {
            merged.range = gc_range_opposite(merged.range);
            other = gc_range_opposite(other);
        }
        if (op == GC_NOT || gc_range_intersect(&merged.range, &other)) {
            if (op != GC_AND) merged.range = gc_range_opposite(merged.range);
            return variable_if(a.is_variable, c, add(c, merged, a.left, a.right));
        }
    }
    return operate(c, op, GC_BOOL, left, right);
}

static inline step_id negate(compiler *c, step_id flags) {
    return logic(c, GC_NOT, flags, flags);
}

static inline step_id value_as(compiler *c, gc_node_id id, gc_type domain) {
    const gc_node *node = gc_node_at(c->tree, id);
    if (node->op == GC_CONSTANT) return constant(c, domain, node->exact);
    step_id value = c->lowered[id];
    if (node->type == GC_BOOL) value = operate(c, GC_FROM_FLAG, GC_BOOL, value, value);
    const gc_type own = gc_widened(node->type);
    return domain == GC_F64 && own != GC_F64 ? operate(c, GC_TO_F64, own, value, value) : value;
}

static inline step_id test_value(compiler *c, step_id value, gc_type type, gc_range range) {
    return add(c, (gc_instruction){.op = GC_TEST, .type = (uint8_t)type, .range = range}, value, value);
}

// Tests `value op constant`, or `abs(value) op constant` for a float. Where only some bits of a field count,
// as in `abs(x)` and `x & 0xF0`, the test reads the field itself.
static inline step_id test(compiler *c, gc_node_id id, bool absolute, gc_op op, long double bound) {
    const gc_node *node = gc_node_at(c->tree, id);
    if (node->op == GC_ABS && gc_is_float(node->type)) return test(c, node->left, true, op, bound);

    const gc_node *field = gc_node_at(c->tree, node->left), *mask = gc_node_at(c->tree, node->right);
    if (node->op == GC_BIT_AND && field->op == GC_FIELD && field->type != GC_BOOL &&
        mask->op == GC_CONSTANT) {
        const gc_range range =
            gc_range_for_bits(field->type, gc_bits_of(GC_U64, mask->exact), node->domain, op, bound);
        return variable_if(mask->is_variable, c, access_field(c, GC_TEST_FIELD, field, 0, range));
    }
    const gc_type type = node->op == GC_FIELD ? node->type : gc_widened(node->type);
    gc_range range = gc_range_for(type, op, bound);
    if (absolute && gc_float_encoding_of(type) != GC_FNU) range.keep &= gc_range_ones(range.width) >> 1;
    return node->op == GC_FIELD ? access_field(c, GC_TEST_FIELD, node, 0, range)
                                : test_value(c, value_as(c, id, type), type, range);
}

// Until the body is scheduled, `body` is its last step.
static inline step_id reduce(compiler *c, gc_op combine, gc_type type, uint32_t items, step_id body) {
    return add(c,
               (gc_instruction){.op = GC_REDUCE,
                                .type = (uint8_t)type,
                                .combine = (uint8_t)combine,
                                .items = items,
                                .body = body},
               0, 0);
}
