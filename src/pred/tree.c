#include "pred/tree.h"

#include "pred/fold.h"
#include "pred/key_cache.h"

#include <stdlib.h>

static gc_node_id add(gc_tree *tree, gc_node node, gc_error *error) {
    if (error->code != GC_OK) return 0;
    if (gc_arity(node.op) > 0 || node.op == GC_REDUCE)
        node.needs_libm = gc_is_from_libm(node.op) || gc_node_at(tree, node.left)->needs_libm ||
                          (node.op != GC_REDUCE && gc_node_at(tree, node.right)->needs_libm);
    if (!gc_buffer_append(&tree->nodes, &node, sizeof node, error)) return 0;
    return (gc_node_id)(GC_COUNT(tree->nodes, gc_node) - 1);
}

static gc_node constant_node(gc_constant constant) {
    const gc_type type = !constant.is_integer ? GC_F64 : constant.exact > INT64_MAX ? GC_U64 : GC_I64;
    if (constant.is_integer && constant.exact == 0)
        constant.exact = constant.rounded = 0; // integers have no -0
    return (gc_node){.op = GC_CONSTANT,
                     .type = type,
                     .precision = constant.precision,
                     .rounded = constant.rounded,
                     .exact = constant.exact};
}

gc_constant gc_constant_in(const gc_node *node) {
    return (gc_constant){node->exact, node->rounded, !gc_is_float(node->type), node->precision};
}

gc_node_id gc_tree_add_constant(gc_tree *tree, gc_constant constant, gc_error *error) {
    return add(tree, constant_node(constant), error);
}

// Marks a constant that has just been added, and passes it on.
static gc_node_id variable_if(bool is_variable, gc_tree *tree, gc_node_id constant, const gc_error *error) {
    if (error->code == GC_OK) GC_ITEMS(tree->nodes, gc_node)[constant].is_variable = is_variable;
    return constant;
}

gc_node_id gc_tree_add_variable(gc_tree *tree, gc_constant constant, gc_error *error) {
    return variable_if(true, tree, gc_tree_add_constant(tree, constant, error), error);
}

gc_node_id gc_tree_add_truth(gc_tree *tree, bool truth, gc_error *error) {
    return add(tree, (gc_node){.op = GC_CONSTANT, .type = GC_BOOL, .rounded = truth, .exact = truth}, error);
}

gc_node_id gc_tree_add_index(gc_tree *tree, bool previous, gc_error *error) {
    return add(tree, (gc_node){.op = GC_INDEX, .type = GC_I64, .previous = previous}, error);
}

gc_node_id gc_tree_add_field(gc_tree *tree, const gc_layout *layout, size_t item, bool previous,
                             gc_error *error) {
    if (error->code != GC_OK) return 0;
    const gc_use fresh = {.item = item, .field = gc_layout_item(layout, item)};
    if (fresh.field.type == GC_OPAQUE) {
        gc_error_set_cause(error, GC_BAD_PREDICATE, GC_NOT_NUMBERS,
                           "this field holds no number that can be tested; name another, or use a mask");
        return 0;
    }
    const gc_use *uses = GC_ITEMS(tree->uses, const gc_use);
    uint32_t use = 0;
    while (use < GC_COUNT(tree->uses, gc_use) &&
           (uses[use].item != item || uses[use].text_test || uses[use].is_in_vector))
        use++;
    if (use == GC_COUNT(tree->uses, gc_use) && !gc_buffer_append(&tree->uses, &fresh, sizeof fresh, error))
        return 0;
    return add(tree, (gc_node){.op = GC_FIELD, .type = fresh.field.type, .use = use, .previous = previous},
               error);
}

gc_node_id gc_tree_add_vector(gc_tree *tree, const gc_layout *layout, size_t first, size_t items,
                              bool is_decoded, bool previous, gc_error *error) {
    gc_node node = {.op = GC_FIELD,
                    .type = gc_layout_item(layout, first).type,
                    .use = (uint32_t)GC_COUNT(tree->uses, gc_use),
                    .items = (uint32_t)items,
                    .previous = previous};
    for (size_t item = first; item < first + (is_decoded ? items : 1); item++) {
        const gc_use use = {.item = item,
                            .field = gc_layout_item(layout, item),
                            .is_in_vector = true,
                            .in_arithmetic = true,
                            .needs_value = true};
        if (error->code != GC_OK || !gc_buffer_append(&tree->uses, &use, sizeof use, error)) return 0;
    }
    // It has no room for residuals, so its reader refuses what a double can't hold.
    if (node.type == GC_NUMBER) node.type = GC_F64;
    return add(tree, node, error);
}

gc_node_id gc_tree_add_reduction(gc_tree *tree, gc_op combine, gc_node_id first, gc_node_id body,
                                 size_t items, gc_error *error) {
    if (error->code != GC_OK) return 0;
    const gc_node *value = gc_node_at(tree, body);
    const gc_type domain = combine == GC_AND || combine == GC_OR ? GC_BOOL : gc_widened(value->type);
    const bool keeps_type = combine != GC_ADD && gc_is_float(value->type);
    return add(tree,
               (gc_node){.op = GC_REDUCE,
                         .type = keeps_type ? value->type : domain,
                         .domain = domain,
                         .left = body,
                         .right = first,
                         .items = (uint32_t)items,
                         .combine = combine,
                         .previous = value->previous},
               error);
}

gc_node_id gc_tree_add_gather(gc_tree *tree, uint32_t indexed, gc_type type, gc_node_id index,
                              gc_error *error) {
    if (error->code != GC_OK) return 0;
    const gc_node *at = gc_node_at(tree, index);
    if (gc_is_float(at->type))
        gc_error_set(error, GC_BAD_PREDICATE,
                     "a table's index must be an integer, and this is a float; convert the array");
    return add(tree,
               (gc_node){.op = GC_GATHER,
                         .type = type,
                         .left = index,
                         .right = index,
                         .use = indexed,
                         .previous = at->previous},
               error);
}

gc_node_id gc_tree_add_scalar(gc_tree *tree, uint32_t indexed, gc_type type, gc_error *error) {
    const gc_node_id zero = gc_tree_add_constant(tree, (gc_constant){.is_integer = true}, error);
    return add(
        tree,
        (gc_node){
            .op = GC_GATHER, .type = type, .left = zero, .right = zero, .use = indexed, .is_weak = true},
        error);
}

gc_text_test *gc_tree_add_text_test(gc_tree *tree, gc_text_relation relation, size_t item, bool previous,
                                    gc_node_id *id, gc_error *error) {
    if (error->code != GC_OK) return NULL;
    const gc_node flag = {
        .op = GC_FIELD, .type = GC_BOOL, .use = (uint32_t)GC_COUNT(tree->uses, gc_use), .previous = previous};
    const gc_use use = {.item = item,
                        .field = {.type = GC_BOOL, .items = 1},
                        .text_test = gc_text_test_create(relation, error)};
    if (!use.text_test || !gc_buffer_append(&tree->uses, &use, sizeof use, error)) {
        gc_text_test_free(use.text_test);
        return NULL;
    }
    *id = add(tree, flag, error);
    // A comparison fails where there is no element before, but the flag alone would pass, as NaN does.
    if (previous)
        *id = gc_tree_add_operation(tree, GC_EQUAL, *id, gc_tree_add_truth(tree, true, error), error);
    return use.text_test;
}

gc_node_id gc_tree_add_condition(gc_tree *tree, gc_node_id operand, gc_error *error) {
    if (error->code != GC_OK) return 0;
    const gc_node *node = gc_node_at(tree, operand);
    if (node->type == GC_BOOL && !node->previous) return operand;
    return gc_tree_add_operation(tree, GC_NOT_EQUAL, operand,
                                 gc_tree_add_constant(tree, (gc_constant){.is_integer = true}, error), error);
}

void gc_tree_release(gc_tree *tree) {
    gc_buffer_release(&tree->nodes);
    for (size_t k = 0; k < GC_COUNT(tree->uses, gc_use); k++)
        gc_text_test_free(GC_ITEMS(tree->uses, gc_use)[k].text_test);
    gc_buffer_release(&tree->uses);
    for (size_t k = 0; k < GC_COUNT(tree->lookups, gc_lookup); k++)
        free(GC_ITEMS(tree->lookups, gc_lookup)[k].own_items);
    gc_buffer_release(&tree->lookups);
    gc_buffer_release(&tree->tables);
}

// The type in which two operands meet. A constant takes the precision of a float that it meets.
static gc_type common_type(const gc_node *a, const gc_node *b) {
    if (!gc_is_float(a->type) && !gc_is_float(b->type))
        return a->type == GC_U64 || b->type == GC_U64 ? GC_U64 : GC_I64;
    if (gc_acts_as_constant(a) || gc_acts_as_constant(b)) {
        const gc_node *other = gc_acts_as_constant(a) ? b : a;
        return gc_is_float(other->type) && gc_type_width(other->type) < 8 && !gc_acts_as_constant(other)
                   ? gc_constant_meets(gc_constant_in(other == a ? b : a), other->type)
                   : GC_F64;
    }
    if (gc_widened(a->type) != GC_F32 || gc_widened(b->type) != GC_F32) return GC_F64;
    return a->type == b->type ? a->type : GC_F32;
}

static bool needs_rounding(const gc_node *node, gc_type type) {
    return node->is_weak && gc_is_float(type) && gc_type_width(type) < 8 && node->type != type &&
           !(type == GC_F32 && gc_widened(node->type) == GC_F32);
}

// Gives an operand that is a constant the value that it has in `type`.
static gc_node_id convert_constant(gc_tree *tree, gc_node_id id, gc_type type, gc_error *error) {
    gc_node node = *gc_node_at(tree, id);
    if (needs_rounding(&node, type))
        return add(tree, (gc_node){.op = GC_ROUND, .type = type, .domain = type, .left = id, .right = id},
                   error);
    if (node.op != GC_CONSTANT || !gc_is_float(type)) return id;
    node.exact = gc_constant_as(gc_constant_in(&node), type);
    node.type = type;
    return add(tree, node, error);
}

static bool compare_constants(gc_op op, const gc_node *a, const gc_node *b) {
    const gc_type type = common_type(a, b);
    return gc_fold_comparison(op, gc_constant_as(gc_constant_in(a), type),
                              gc_constant_as(gc_constant_in(b), type));
}

static gc_use *text_use(gc_tree *tree, const gc_node *node) {
    return node->op == GC_FIELD && node->type == GC_NUMBER ? gc_use_of(tree, node) : NULL;
}

static void note_arithmetic(gc_tree *tree, const gc_node *operand) {
    gc_use *use = text_use(tree, operand);
    if (use) use->in_arithmetic = use->needs_value = true;
}

static gc_op mirrored(gc_op op) {
    switch (op) {
    case GC_LESS: return GC_GREATER;
    case GC_LESS_EQUAL: return GC_GREATER_EQUAL;
    case GC_GREATER: return GC_LESS;
    case GC_GREATER_EQUAL: return GC_LESS_EQUAL;
    default: return op;
    }
}

// The left side is no constant, and the right is weak.
static void compare_with_weak(gc_tree *tree, gc_node *comparison, gc_error *error) {
    const gc_node *a = gc_node_at(tree, comparison->left), *b = gc_node_at(tree, comparison->right);
    const gc_type type = common_type(a, b);
    if (gc_is_float(a->type) || (gc_is_float(b->type) && gc_type_width(a->type) < 8))
        comparison->domain = gc_widened(type);
    if (!needs_rounding(b, type)) return;
    comparison->domain = GC_F64;
    comparison->right = add(tree,
                            (gc_node){.op = GC_ROUND_TO_COMPARE,
                                      .type = GC_F64,
                                      .domain = type,
                                      .left = comparison->right,
                                      .right = comparison->right},
                            error);
}

// A constant ends up on the right. The domain GC_NUMBER means that the values are compared as they are.
static gc_node_id build_comparison(gc_tree *tree, gc_op op, gc_node_id left, gc_node_id right,
                                   gc_error *error) {
    const gc_node a = *gc_node_at(tree, left);
    gc_node b = *gc_node_at(tree, right);
    if (a.op == GC_CONSTANT && b.op == GC_CONSTANT)
        return variable_if(a.is_variable || b.is_variable, tree,
                           gc_tree_add_truth(tree, compare_constants(op, &a, &b), error), error);
    gc_node node = {.op = op,
                    .type = GC_BOOL,
                    .domain = GC_NUMBER,
                    .left = left,
                    .right = right,
                    .is_weak = gc_acts_as_constant(&a) && gc_acts_as_constant(&b)};
    if (a.op == GC_CONSTANT || (a.is_weak && !node.is_weak))
        return build_comparison(tree, mirrored(op), node.right, node.left, error);

    gc_use *use = text_use(tree, &a), *other_use = text_use(tree, &b);
    if (b.op == GC_CONSTANT) {
        b.exact = gc_constant_to_compare(gc_constant_in(&b), a.is_weak ? common_type(&a, &b) : a.type);
        if (gc_is_float(a.type)) b.type = GC_F64; // rounding may have taken it past every integer type
        node.right = add(tree, b, error);
        if (use) {
            use->needs_residual |= gc_is_huge_integer(b.exact);
            use->needs_value |= use->constant_count == GC_FEW_CONSTANTS;
            if (!use->needs_value) use->constants[use->constant_count++] = (double)b.exact;
        }
    } else if (b.is_weak && !a.is_weak) {
        compare_with_weak(tree, &node, error);
    } else if (use && other_use) {
        use->needs_residual = use->needs_value = other_use->needs_residual = other_use->needs_value = true;
    } else if (gc_is_float(common_type(&a, &b))) {
        node.domain = gc_widened(common_type(&a, &b));
        note_arithmetic(tree, &a);
        note_arithmetic(tree, &b);
    }
    return add(tree, node, error);
}

static bool holds_constant(const gc_list *list, const gc_node *constant) {
    for (size_t k = 0; k < list->count; k++) {
        const gc_node item = constant_node(gc_list_item(list, k));
        if (compare_constants(GC_EQUAL, constant, &item)) return true;
    }
    return false;
}

gc_node_id gc_tree_add_lookup(gc_tree *tree, gc_node_id value, gc_list list, bool must_copy,
                              gc_error *error) {
    if (error->code == GC_OK && gc_node_at(tree, value)->is_weak &&
        gc_is_float(gc_node_at(tree, value)->type))
        value = gc_tree_add_operation(tree, GC_TO_F64, value, value, error);
    if (error->code != GC_OK) return 0;
    const gc_node *operand = gc_node_at(tree, value);
    if (operand->op == GC_CONSTANT)
        return variable_if(true, tree, gc_tree_add_truth(tree, holds_constant(&list, operand), error), error);

    gc_lookup lookup = {.list = list};
    if (!gc_key_cache_add_tables(&lookup, operand->type, &tree->tables, error)) return 0;
    if (must_copy && (lookup.own_items = gc_allocate(list.count, sizeof(gc_constant), error)))
        lookup.list.items = memcpy(lookup.own_items, list.items, list.count * sizeof(gc_constant));
    const uint32_t number = (uint32_t)GC_COUNT(tree->lookups, gc_lookup);
    if (!gc_buffer_append(&tree->lookups, &lookup, sizeof lookup, error)) free(lookup.own_items);

    gc_use *use = text_use(tree, operand);
    if (use) {
        use->needs_value = true;
        use->needs_residual |= lookup.has_huge_keys;
    }
    return add(tree,
               (gc_node){.op = GC_LOOKUP, .type = GC_BOOL, .left = value, .right = value, .use = number},
               error);
}

// Whole constants stay exact while a 64-bit type holds them, so that `1 << 63` and `-0x8000000000000000`
// mean what they say. Returns `wrapped` where none does.
static long double without_wrapping(gc_op op, long double a, long double b, long double wrapped) {
    long double whole = wrapped;
    if (op == GC_ADD) whole = a + b;
    if (op == GC_SUBTRACT) whole = a - b;
    if (op == GC_MULTIPLY) whole = a * b;
    if (op == GC_ABS) whole = fabsl(a);
    if (op == GC_SHIFT_LEFT && b >= 0 && b < 64) whole = ldexpl(a, (int)b);
    return whole >= INT64_MIN && whole <= UINT64_MAX ? whole : wrapped;
}

// A power of whole constants is exact too, as in `2**63 - 1`. False where no 64-bit type holds it.
static bool find_whole_power(const gc_node *base, const gc_node *exponent, long double *power) {
    if (gc_is_float(base->type) || gc_is_float(exponent->type) || exponent->exact < 0) return false;
    // Past 64 factors only 0, 1 and -1 still fit, and for them only the parity counts.
    const uint64_t all = (uint64_t)exponent->exact, factors = all <= 64 ? all : 64 + all % 2;
    *power = 1;
    for (uint64_t k = 0; k < factors; k++)
        *power *= base->exact;
    return *power >= INT64_MIN && *power <= UINT64_MAX;
}

static gc_node_id fold(gc_tree *tree, const gc_node *node, const gc_node *a, const gc_node *b,
                       gc_error *error) {
    const bool is_integer = !gc_is_float(node->domain);
    long double result = gc_fold(node->op, node->domain, gc_constant_as(gc_constant_in(a), node->domain),
                                 gc_constant_as(gc_constant_in(b), node->domain));
    if (node->type == GC_BOOL) return gc_tree_add_truth(tree, result != 0, error);
    if (node->op == GC_NEGATE)
        return gc_tree_add_constant(
            tree, (gc_constant){-a->exact, -a->rounded, .is_integer = is_integer && -a->exact >= INT64_MIN},
            error);
    long double power;
    if (node->op == GC_POWER && find_whole_power(a, b, &power))
        return gc_tree_add_constant(tree, (gc_constant){power, (double)power, .is_integer = true}, error);
    if (is_integer) result = without_wrapping(node->op, a->exact, b->exact, result);
    return gc_tree_add_constant(tree, (gc_constant){result, (double)result, .is_integer = is_integer}, error);
}

static bool is_bitwise(gc_op op) {
    return op == GC_COMPLEMENT || op == GC_BIT_AND || op == GC_BIT_OR || op == GC_BIT_XOR ||
           op == GC_SHIFT_LEFT || op == GC_SHIFT_RIGHT;
}

static bool keeps_float_type(gc_op op) {
    return op == GC_NEGATE || op == GC_ABS || op == GC_MIN || op == GC_MAX || op == GC_FLOOR || op == GC_CEIL;
}

static gc_op as_logic(gc_op op) {
    return op == GC_COMPLEMENT ? GC_NOT
           : op == GC_BIT_AND  ? GC_AND
           : op == GC_BIT_OR   ? GC_OR
           : op == GC_BIT_XOR  ? GC_XOR
                               : op;
}

static gc_node_id build_logic(gc_tree *tree, gc_op op, gc_node_id left, gc_node_id right, gc_error *error) {
    gc_node node = {
        .op = op, .type = GC_BOOL, .domain = GC_BOOL, .left = gc_tree_add_condition(tree, left, error)};
    node.right = op == GC_NOT ? node.left : gc_tree_add_condition(tree, right, error);
    return add(tree, node, error);
}

gc_node_id gc_tree_add_operation(gc_tree *tree, gc_op op, gc_node_id left, gc_node_id right,
                                 gc_error *error) {
    if (error->code != GC_OK) return 0;
    const gc_node a = *gc_node_at(tree, left), b = *gc_node_at(tree, right);
    if (a.type == GC_BOOL && b.type == GC_BOOL) op = as_logic(op);
    if (op == GC_NOT || op == GC_AND || op == GC_OR || op == GC_XOR)
        return build_logic(tree, op, left, right, error);
    if (gc_is_comparison(op)) return build_comparison(tree, op, left, right, error);

    gc_type type = common_type(&a, &b);
    if (is_bitwise(op) && gc_is_float(type)) {
        if (op == GC_BIT_XOR && (a.op == GC_CONSTANT || b.op == GC_CONSTANT))
            gc_error_set_cause(error, GC_BAD_PREDICATE,
                               a.type == GC_NUMBER ? GC_UNTYPED_TEXT : GC_OTHER_CAUSE,
                               "a power is written **, and bit operators need integers");
        else if (a.type == GC_NUMBER || b.type == GC_NUMBER)
            gc_error_set_cause(error, GC_BAD_PREDICATE, GC_UNTYPED_TEXT,
                               "conditions are joined with 'and' and 'or', and bit operators need integers");
        else
            gc_error_set(error, GC_BAD_PREDICATE,
                         "bit operators need integers; join conditions with 'and' and 'or'");
        return 0;
    }
    if (gc_is_from_libm(op) || op == GC_TO_F64 || ((op == GC_DIVIDE || op == GC_SQRT) && !gc_is_float(type)))
        type = GC_F64;
    if (!keeps_float_type(op)) type = gc_widened(type);

    const bool classifies = op == GC_IS_NAN || op == GC_IS_INF || op == GC_IS_FINITE;
    gc_node node = {.op = op,
                    .type = classifies ? GC_BOOL : type,
                    .domain = gc_widened(type),
                    .is_weak = gc_acts_as_constant(&a) && gc_acts_as_constant(&b),
                    .previous = !classifies && (a.previous || b.previous),
                    .precision = a.precision > b.precision ? a.precision : b.precision};
    if (a.op == GC_CONSTANT && b.op == GC_CONSTANT) {
        const gc_node_id folded = fold(tree, &node, &a, &b, error);
        if (error->code == GC_OK) (GC_ITEMS(tree->nodes, gc_node) + folded)->precision = node.precision;
        return variable_if(a.is_variable || b.is_variable, tree, folded, error);
    }
    if (!classifies) {
        note_arithmetic(tree, &a);
        note_arithmetic(tree, &b);
    }
    node.left = convert_constant(tree, left, type, error);
    node.right = convert_constant(tree, right, type, error);
    if (op == GC_POWER && b.op == GC_CONSTANT && b.rounded == 2 && !b.is_variable) {
        node.op = GC_MULTIPLY;
        node.right = node.left;
    }
    return add(tree, node, error);
}
