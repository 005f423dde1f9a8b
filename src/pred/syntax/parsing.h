// The parser's state and its smallest steps, for the files that make it up. After an error every function
// falls through, and the first error stands.
#pragma once
#include "pred/predicates.h"
#include "pred/syntax/advice.h"
#include "pred/syntax/symbols.h"
#include "pred/tree.h"

// A reduction's argument is parsed once to learn of its vectors, and then again: as a body, or else for each
// item.
typedef struct {
    size_t items;       // of its vectors; 0 until one is found
    bool is_irregular;  // some vector's items differ in type, or don't lie side by side
    bool has_lone_item; // a sub-array of one, which is broadcast if there is any other vector
    bool is_body;
    size_t item; // that each vector stands for, unless this is a body
} gc_reduction_pass;

typedef struct gc_parser gc_parser;

struct gc_parser {
    gc_node_id (*parse_expression)(gc_parser *p); // for the files that the grammar itself calls
    gc_reduction_pass *reduction;                 // or NULL, outside one
    gc_predicates predicates;
    const char *text;
    gc_token token;
    int depth;
    bool is_in_prev;
    const char *value_place; // the last at which a text could have stood, as after ==
    gc_token bitwise;        // the last & or | at this depth
    size_t last_item;        // the field named last in this text, or SIZE_MAX
    const gc_layout *layout; // NULL while only collecting references
    gc_tree *tree;
    gc_references *references;
    gc_error *error;
    const char *error_place;
};

static inline bool failed(const gc_parser *p) {
    return p->error->code != GC_OK;
}

static inline gc_token following(gc_token token) {
    return gc_next_token(token.text + token.length);
}

// Without its backquotes.
static inline gc_name gc_name_in(gc_token token) {
    const size_t quotes = token.kind == GC_TOKEN_QUOTED;
    return (gc_name){token.text + quotes, token.length - 2 * quotes, false};
}

static inline gc_token take(gc_parser *p) {
    const gc_token taken = p->token;
    p->token = following(taken);
    return taken;
}

static inline bool accept(gc_parser *p, const char *spelling) {
    if (failed(p) || !gc_token_is(p->token, spelling)) return false;
    take(p);
    return true;
}

// Gives a new error its place, and passes `id` on.
static inline gc_node_id placed(gc_parser *p, gc_token at, gc_node_id id) {
    if (failed(p) && !p->error_place) p->error_place = at.text;
    return id;
}

#define REFUSE(p, at, ...) (gc_error_set((p)->error, GC_BAD_PREDICATE, __VA_ARGS__), placed(p, at, 0))

static inline void expect(gc_parser *p, const char *spelling) {
    if (!accept(p, spelling)) REFUSE(p, p->token, "expected '%s' here", spelling);
}

static inline gc_node_id build(gc_parser *p, gc_token at, gc_op op, gc_node_id left, gc_node_id right) {
    return p->layout ? placed(p, at, gc_tree_add_operation(p->tree, op, left, right, p->error)) : 0;
}

static inline bool at_comparison(const gc_parser *p) {
    return gc_find_symbol(p->token, GC_COMPARISON_LEVEL) || gc_token_is(p->token, "in") ||
           (gc_token_is(p->token, "not") && gc_token_is(following(p->token), "in"));
}

// Takes a list's opening bracket, and gives the closing one.
static inline const char *open_list(gc_parser *p) {
    if (accept(p, "[")) return "]";
    if (!accept(p, "("))
        REFUSE(p, p->token, "%s",
               gc_advice_on(p->token, "expected '(' here, as in 'in (1, 2)', or a list's file as @FILE"));
    return ")";
}
