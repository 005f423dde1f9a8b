#include "pred/syntax/reductions.h"

#include "base/bits.h"
#include "pred/reduction.h"
#include "pred/syntax/names.h"
#include "pred/syntax/parameters.h"

// A short row is quickest when its items are tested as fields, a block of rows at a time. An irregular one
// has no other way.
enum { MOST_SHORT_ITEMS = 8, MOST_IRREGULAR_ITEMS = 4096 };

typedef enum { ANY, ALL, SUM, MEAN, NORM, LEAST, GREATEST, KINDS } kind;

static const struct {
    const char *name;
    gc_op combine;
} kinds[KINDS] = {{"any", GC_OR},   {"all", GC_AND}, {"sum", GC_ADD}, {"mean", GC_ADD},
                  {"norm", GC_ADD}, {"min", GC_MIN}, {"max", GC_MAX}};

typedef struct {
    kind kind;
    gc_token name, argument; // the second has no length if the argument is missing
    gc_reduction_pass pass;
} reduction;

// What is joined for one item.
static gc_node_id parse_value(gc_parser *p, reduction *r) {
    p->reduction = &r->pass;
    if (r->argument.length) p->token = r->argument;
    gc_node_id value = r->argument.length ? p->parse_expression(p) : gc_build_x(p, r->name);
    p->reduction = NULL;
    if (!p->layout || failed(p)) return 0;
    if (r->kind == ANY || r->kind == ALL) return gc_tree_add_condition(p->tree, value, p->error);
    const gc_type type = gc_node_at(p->tree, value)->type;
    if (r->kind == MEAN || r->kind == NORM || type == GC_NUMBER || (r->kind == SUM && gc_is_float(type)))
        value = build(p, r->name, GC_TO_F64, value, value);
    return r->kind == NORM ? build(p, r->name, GC_MULTIPLY, value, value) : value;
}

// Joins `count` partial results from number `first` on, in the order of pred/reduction.h.
static gc_node_id unroll(gc_parser *p, reduction *r, size_t first, size_t count) {
    const gc_op combine = kinds[r->kind].combine;
    if (count > 1) {
        const gc_node_id left = unroll(p, r, first, count / 2);
        return first + count / 2 >= r->pass.items
                   ? left
                   : build(p, r->name, combine, left, unroll(p, r, first + count / 2, count / 2));
    }
    gc_node_id partial = 0;
    for (size_t item = first; item < r->pass.items && !failed(p);
         item += gc_partial_count((uint32_t)r->pass.items)) {
        r->pass.item = item;
        const gc_node_id value = parse_value(p, r);
        partial = item == first ? value : build(p, r->name, combine, partial, value);
    }
    return partial;
}

static gc_node_id parse_joined(gc_parser *p, reduction *r) {
    gc_tree *tree = p->tree, trial = {0};
    p->tree = &trial;
    parse_value(p, r);
    p->tree = tree;
    gc_tree_release(&trial);
    if (!r->pass.items) r->pass.items = r->pass.has_lone_item;
    const size_t items = r->pass.items;
    if (!p->layout || failed(p)) return 0;
    if (!items)
        return REFUSE(p, r->name,
                      "a reduction joins the items of one row, and this holds no vector; give it a "
                      "sub-array, a slice or $0");
    if (r->pass.is_irregular && items > MOST_IRREGULAR_ITEMS)
        return REFUSE(p, r->name,
                      "a reduction over several fields has a limit of %d items; reduce each field on its own",
                      MOST_IRREGULAR_ITEMS);
    if (r->pass.is_irregular || items <= MOST_SHORT_ITEMS)
        return unroll(p, r, 0, gc_partial_count((uint32_t)items));
    r->pass.is_body = true;
    const gc_node_id first = (gc_node_id)GC_COUNT(tree->nodes, gc_node);
    return gc_tree_add_reduction(tree, kinds[r->kind].combine, first, parse_value(p, r), items, p->error);
}

static bool has_second_argument(gc_token opening) {
    int depth = 0;
    for (gc_token token = opening; token.kind != GC_TOKEN_END; token = following(token)) {
        depth += (gc_token_is(token, "(") || gc_token_is(token, "[")) -
                 (gc_token_is(token, ")") || gc_token_is(token, "]"));
        if (depth == 0 || (depth == 1 && gc_token_is(token, ","))) return depth;
    }
    return false;
}

// Among names, a word without brackets is more likely a column's that is missing.
static bool allows_short_forms(const gc_parser *p) {
    return !p->predicates.can_test_text && !gc_layout_has_names(p->layout);
}

bool gc_accept_reduction(gc_parser *p, gc_node_id *result) {
    reduction r = {.name = p->token};
    while (r.kind < KINDS && !gc_token_is(r.name, kinds[r.kind].name))
        r.kind++;
    if (r.kind == KINDS) return false;
    const bool has_brackets = gc_token_is(following(r.name), "(");
    if (has_brackets ? r.kind >= LEAST && has_second_argument(following(r.name))
                     : gc_find_parameter(p, r.name) != NULL)
        return false;
    if (!p->layout) p->references->has_vectors = true;
    if (!has_brackets && !(p->layout && allows_short_forms(p))) return false;
    if (p->reduction) {
        *result = REFUSE(p, r.name,
                         "one reduction can't hold another; join them with 'and', or compare their results");
        return true;
    }
    take(p);
    if (accept(p, "(") && !gc_token_is(p->token, ")")) r.argument = p->token;
    *result = parse_joined(p, &r);
    if (has_brackets) expect(p, ")");
    const gc_constant length = {(long double)r.pass.items, .rounded = (double)r.pass.items};
    if (r.kind == MEAN)
        *result = build(p, r.name, GC_DIVIDE, *result, gc_tree_add_constant(p->tree, length, p->error));
    if (r.kind == NORM) *result = build(p, r.name, GC_SQRT, *result, *result);
    return true;
}
