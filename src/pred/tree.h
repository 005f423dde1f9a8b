// A predicate as typed nodes. Operands come before their users, and may be shared (`a < b < c`).
#pragma once
#include "base/field_uses.h"
#include "pred/keys.h"

typedef uint32_t gc_node_id;

typedef struct {
    gc_op op;
    gc_type type;   // of the result
    gc_type domain; // what the operands are converted to first
    gc_node_id left, right;
    uint32_t use;      // of a field; for a lookup or an indexed array, its number
    uint32_t items;    // of a reduction, and of a field that is a vector; else 0
    gc_op combine;     // of a reduction, whose body is the nodes from `right` to `left`
    bool needs_libm;   // it, or something that it is computed from
    bool is_variable;  // a constant that depends on a parameter, so that its value must not shape the program
    bool is_weak;      // it follows a constant's rules for types, but is known only when the program runs
    bool previous;     // a value read from the element before, or computed from one
    uint8_t precision; // of a constant, or a weak value
    double rounded;    // a constant as a double,
    long double exact; // and as closely as it is known
} gc_node;

typedef struct {
    gc_buffer nodes;   // of gc_node
    gc_buffer uses;    // of gc_use
    gc_buffer lookups; // of gc_lookup
    gc_buffer tables;  // of uint64_t
    gc_node_id root;
} gc_tree;

static inline const gc_node *gc_node_at(const gc_tree *tree, gc_node_id id) {
    return GC_ITEMS(tree->nodes, const gc_node) + id;
}

static inline gc_use *gc_use_of(const gc_tree *tree, const gc_node *field) {
    return GC_ITEMS(tree->uses, gc_use) + field->use;
}

static inline const gc_lookup *gc_lookup_of(const gc_tree *tree, const gc_node *node) {
    return GC_ITEMS(tree->lookups, const gc_lookup) + node->use;
}

static inline bool gc_acts_as_constant(const gc_node *node) {
    return node->op == GC_CONSTANT || node->is_weak;
}

gc_constant gc_constant_in(const gc_node *node);

// The builders apply the rules for types. Once there is an error they do nothing and return 0; a rule that
// is broken gives an error that has no place yet.
gc_node_id gc_tree_add_constant(gc_tree *tree, gc_constant constant, gc_error *error);
gc_node_id gc_tree_add_variable(gc_tree *tree, gc_constant constant, gc_error *error);
gc_node_id gc_tree_add_truth(gc_tree *tree, bool truth, gc_error *error);
gc_node_id gc_tree_add_index(gc_tree *tree, bool previous, gc_error *error);
gc_node_id gc_tree_add_field(gc_tree *tree, const gc_layout *layout, size_t item, bool previous,
                             gc_error *error);
// Items of one type that lie side by side. Within a reduction's body it stands for each in turn. If a reader
// has yet to decode them, each gets a use.
gc_node_id gc_tree_add_vector(gc_tree *tree, const gc_layout *layout, size_t first, size_t items,
                              bool is_decoded, bool previous, gc_error *error);
// The body is all nodes from `first` on. For GC_AND and GC_OR it must be a condition, and for GC_ADD no
// narrow float.
gc_node_id gc_tree_add_reduction(gc_tree *tree, gc_op combine, gc_node_id first, gc_node_id body,
                                 size_t items, gc_error *error);
// An item of one of the batch's indexed arrays, and the only item of one, which is weak.
gc_node_id gc_tree_add_gather(gc_tree *tree, uint32_t indexed, gc_type type, gc_node_id index,
                              gc_error *error);
gc_node_id gc_tree_add_scalar(gc_tree *tree, uint32_t indexed, gc_type type, gc_error *error);
// Gives the test, for the caller to fill in its pattern or set, and its node. NULL after an error.
gc_text_test *gc_tree_add_text_test(gc_tree *tree, gc_text_relation relation, size_t item, bool previous,
                                    gc_node_id *id, gc_error *error);
// A unary operation takes its operand twice.
gc_node_id gc_tree_add_operation(gc_tree *tree, gc_op op, gc_node_id left, gc_node_id right, gc_error *error);
// Whether the value equals any item. A list of gc_constant is copied if `must_copy`.
gc_node_id gc_tree_add_lookup(gc_tree *tree, gc_node_id value, gc_list list, bool must_copy, gc_error *error);
// A number as a condition: true unless zero.
gc_node_id gc_tree_add_condition(gc_tree *tree, gc_node_id operand, gc_error *error);
void gc_tree_release(gc_tree *tree);
