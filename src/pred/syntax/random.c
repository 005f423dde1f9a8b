// SplitMix64 (Steele, Lea and Flood, 2014) needs no state but the position, so it is plain arithmetic on `i`.
#include "pred/syntax/random.h"

static gc_node_id with_integer(gc_parser *p, gc_token at, gc_op op, gc_node_id left, uint64_t right) {
    return build(
        p, at, op, left,
        gc_tree_add_constant(p->tree, (gc_constant){right, (double)right, .is_integer = true}, p->error));
}

static gc_node_id shift_in(gc_parser *p, gc_token at, gc_node_id bits, uint64_t distance) {
    return build(p, at, GC_BIT_XOR, bits, with_integer(p, at, GC_SHIFT_RIGHT, bits, distance));
}

gc_node_id gc_parse_random(gc_parser *p, gc_token name) {
    const gc_token start = p->token;
    const gc_node_id seed =
        gc_token_is(start, ")") ? gc_tree_add_truth(p->tree, false, p->error) : p->parse_expression(p);
    if (!p->layout || failed(p)) return 0;
    if (!gc_acts_as_constant(gc_node_at(p->tree, seed)) || gc_is_float(gc_node_at(p->tree, seed)->type))
        return REFUSE(p, start,
                      "the seed must be a whole number that is the same for all elements, as in random(7)");
    const uint64_t step = UINT64_C(0x9E3779B97F4A7C15);
    gc_node_id bits =
        with_integer(p, name, GC_MULTIPLY, gc_tree_add_index(p->tree, p->is_in_prev, p->error), step);
    bits = with_integer(p, name, GC_ADD, build(p, name, GC_ADD, bits, seed),
                        step + (p->predicates.array_number << 32));
    bits = with_integer(p, name, GC_MULTIPLY, shift_in(p, name, bits, 30), UINT64_C(0xBF58476D1CE4E5B9));
    bits = with_integer(p, name, GC_MULTIPLY, shift_in(p, name, bits, 27), UINT64_C(0x94D049BB133111EB));
    bits = with_integer(p, name, GC_SHIFT_RIGHT, shift_in(p, name, bits, 31), 11);
    return build(p, name, GC_MULTIPLY, bits,
                 gc_tree_add_constant(p->tree, (gc_constant){0x1p-53L, .rounded = 0x1p-53}, p->error));
}
