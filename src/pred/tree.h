// A predicate as typed nodes. Operands come before their users, and may be shared (`a < b < c`).
#pragma once
#include "base/demand.h"
#include "pred/program.h"

typedef uint32_t gc_node_id;

typedef struct {
    gc_op op;
    gc_type type;   // of the result
    gc_type domain; // what the operands are converted to first
    gc_node_id left, right;
    uint32_t use;      // of a field
    bool previous;     // a value read from the element before, or computed from one
    double rounded;    // a constant as a double,
    long double exact; // and as closely as it is known
} gc_node;

typedef struct {
    gc_buffer nodes; // of gc_node
    gc_buffer uses;  // of gc_use
    gc_node_id root;

} gc_tree;

static inline const gc_node *gc_node_at(const gc_tree *tree, gc_node_id id) {
    return GC_ITEMS(tree->nodes, const gc_node) + id;
}

static inline gc_use *gc_use_of(const gc_tree *tree, const gc_node *field) {
    return GC_ITEMS(tree->uses, gc_use) + field->use;
}

// The register type that holds values of a type.
gc_type gc_widened(gc_type type);
// Whether a text field's double could fall on the wrong side of this constant.
bool gc_is_huge_integer(long double constant);

// The builders apply the rules for types. Once there is an error they do nothing and return 0; a rule that
// is broken gives an error that has no place yet.
gc_node_id gc_tree_add_constant(gc_tree *tree, double rounded, long double exact, bool is_integer,
                                gc_error *error);
gc_node_id gc_tree_add_truth(gc_tree *tree, bool truth, gc_error *error);
gc_node_id gc_tree_add_index(gc_tree *tree, gc_error *error);
gc_node_id gc_tree_add_field(gc_tree *tree, const gc_layout *layout, size_t item, bool previous,
                             gc_error *error);
// A unary operation takes its operand twice.
gc_node_id gc_tree_add_operation(gc_tree *tree, gc_op op, gc_node_id left, gc_node_id right, gc_error *error);
// A number as a condition: true unless zero.
gc_node_id gc_tree_add_condition(gc_tree *tree, gc_node_id operand, gc_error *error);
void gc_tree_release(gc_tree *tree);
