// The grammar of expressions, by recursive descent.
#include "pred/parser.h"

#include "pred/syntax/lists.h"
#include "pred/syntax/names.h"
#include "pred/syntax/parameters.h"
#include "pred/syntax/random.h"
#include "pred/syntax/reductions.h"
#include "pred/syntax/text_tests.h"

#include <math.h>

static gc_node_id parse_level(gc_parser *p, gc_level level);

static gc_node_id parse_nested(gc_parser *p, gc_level level) {
    if (p->depth == GC_MAX_NESTING)
        return REFUSE(p, p->token, "nested deeper than the limit of %d; simplify it", GC_MAX_NESTING);
    const gc_token bitwise = p->bitwise;
    p->depth++;
    const gc_node_id nested = parse_level(p, level);
    p->depth--;
    p->bitwise = bitwise;
    return nested;
}

static gc_node_id parse_expression(gc_parser *p) {
    return parse_nested(p, GC_OR_LEVEL);
}

// --- Calls ---

static gc_node_id parse_previous(gc_parser *p, gc_token name) {
    if (!gc_check_may_use_prev(p, name)) return 0;
    p->is_in_prev = true;
    const gc_node_id value = parse_nested(p, GC_OR_LEVEL);
    p->is_in_prev = false;
    return value;
}

static gc_node_id parse_arguments(gc_parser *p, gc_token name, gc_op op) {
    gc_node_id value;
    if (op == GC_ABS && gc_accept_complex(p, &value)) return value;
    value = parse_nested(p, GC_OR_LEVEL);
    if (gc_arity(op) == 1)
        return gc_token_is(p->token, ",")
                   ? REFUSE(p, p->token, "%s takes one argument; leave out the others", gc_spelling_of(op))
                   : build(p, name, op, value, value);
    if (!accept(p, ",")) REFUSE(p, p->token, "expected ',' here, as in %s(a, b)", gc_spelling_of(op));
    do
        value = build(p, name, op, value, parse_nested(p, GC_OR_LEVEL));
    while (op != GC_ATAN2 && accept(p, ","));
    return value;
}

static gc_node_id parse_call(gc_parser *p) {
    gc_node_id value;
    if (gc_accept_text_call(p, &value)) return value;
    const gc_token name = take(p);
    const gc_symbol *function = gc_find_symbol(name, GC_FUNCTION_LEVEL);
    take(p);
    if (gc_token_is(name, "prev"))
        value = parse_previous(p, name);
    else if (gc_token_is(name, "index"))
        value = gc_tree_add_index(p->tree, p->is_in_prev, p->error);
    else if (gc_token_is(name, "random"))
        value = gc_parse_random(p, name);
    else if (function)
        value = parse_arguments(p, name, function->op);
    else
        return REFUSE(p, name,
                      "no such function; use abs sqrt floor ceil min max log log2 log10 exp sigmoid hypot "
                      "atan2 isnan isinf isfinite any all sum mean norm contains startswith endswith prev "
                      "index or random, or ** for a power, or quote a field's name as `mass (g)`");
    expect(p, ")");
    return value;
}

// --- Expressions, tightest first ---

static gc_node_id parse_constant(gc_parser *p) {
    const gc_token token = take(p);
    gc_number number;
    if (gc_starts_date(token))
        return REFUSE(
            p, token,
            "this looks like a date, but would be read as arithmetic; a date is text and needs quotes, a "
            "field's name needs backquotes, and arithmetic needs blanks round its operators");
    if (token.length > GC_MAX_NUMBER)
        return REFUSE(p, token, "this number is longer than the limit of 4 KiB");
    if (!gc_number_parse(token.text, token.length, '.', &number))
        return REFUSE(p, token, "this is not a number; if it is a field's name, quote it as `%s`",
                      gc_show(token.text, token.length).text);
    return gc_tree_add_constant(p->tree, gc_constant_of(&number, token.text, token.length), p->error);
}

static gc_node_id parse_primary(gc_parser *p) {
    if (accept(p, "(")) {
        const gc_node_id inner = parse_nested(p, GC_OR_LEVEL);
        expect(p, ")");
        return inner;
    }
    if (p->token.kind == GC_TOKEN_NUMBER) return parse_constant(p);
    if (p->token.kind == GC_TOKEN_STRING) return REFUSE(p, p->token, GC_STRAY_TEXT);
    if (gc_token_is(p->token, "`")) return REFUSE(p, p->token, "this name has no closing backquote; add one");
    if (!gc_is_name(p->token))
        return REFUSE(p, p->token, "%s",
                      gc_advice_on(p->token, "expected a number, a name or '(' here, as in 'x > 0'"));
    gc_node_id reduced;
    if (gc_accept_reduction(p, &reduced)) return reduced;
    return p->token.kind == GC_TOKEN_WORD && gc_token_is(following(p->token), "(") ? parse_call(p)
                                                                                   : gc_parse_name(p);
}

// A power binds more tightly than a sign on its left, and less than one on its right.
static gc_node_id parse_unary(gc_parser *p) {
    const gc_symbol *prefix = gc_find_symbol(p->token, GC_UNARY_LEVEL);
    if (prefix) {
        const gc_token at = take(p);
        const gc_node_id operand = parse_nested(p, GC_UNARY_LEVEL);
        return build(p, at, prefix->op, operand, operand);
    }
    if (accept(p, "+")) return parse_nested(p, GC_UNARY_LEVEL);
    const gc_node_id base = parse_primary(p);
    const gc_token at = p->token;
    return accept(p, "**") ? build(p, at, GC_POWER, base, parse_nested(p, GC_UNARY_LEVEL)) : base;
}

static void check_not_nan(gc_parser *p, gc_token at, gc_node_id operand) {
    if (!p->layout || failed(p)) return;
    const gc_node *node = gc_node_at(p->tree, operand);
    if (node->op == GC_CONSTANT && !node->is_variable && isnan(node->exact))
        REFUSE(p, at,
               "a comparison with nan has the same answer for every value; write isnan(x), or not isnan(x)");
}

// Text holds an integer beyond 64 bits only as a double, which its neighbours share.
static void check_is_exact(gc_parser *p, gc_token constant, gc_node_id other) {
    gc_number number;
    if (gc_token_is(constant, "-")) constant = following(constant);
    if (p->layout && !failed(p) && gc_node_at(p->tree, other)->type == GC_NUMBER &&
        constant.kind == GC_TOKEN_NUMBER && gc_number_parse(constant.text, constant.length, '.', &number) &&
        number.is_long_integer)
        REFUSE(p, constant,
               "this integer is beyond 64 bits, so its neighbours would match too; put it in quotes, to "
               "compare it as text");
}

static gc_node_id parse_list(gc_parser *p, gc_token at, gc_node_id value) {
    gc_node_id any;
    if (gc_accept_named_list(p, value, &any)) return any;
    if (gc_token_is(p->token, "text")) return REFUSE(p, p->token, GC_STRAY_TEXT);
    const char *closing = open_list(p);
    gc_buffer items = {0};
    while (!failed(p) && !gc_token_is(p->token, closing)) {
        if (p->token.kind == GC_TOKEN_STRING && items.size) REFUSE(p, p->token, GC_MIXED_LIST);
        p->value_place = p->token.text;
        const gc_token start = p->token;
        const gc_node_id item = parse_nested(p, GC_BIT_OR_LEVEL);
        check_not_nan(p, start, item);
        check_is_exact(p, start, value);
        gc_buffer_append(&items, &item, sizeof item, p->error);
        if (!accept(p, ",")) break;
    }
    expect(p, closing);
    any = p->layout && !failed(p) ? gc_build_any_equal(p, at, value, &items) : 0;
    gc_buffer_release(&items);
    return any;
}

static gc_node_id parse_membership(gc_parser *p, gc_node_id value) {
    const gc_token at = p->token;
    const bool negated = accept(p, "not");
    take(p);
    const gc_node_id any = parse_list(p, at, value);
    return negated ? build(p, at, GC_NOT, any, any) : any;
}

static gc_node_id parse_comparison(gc_parser *p) {
    const gc_token start = p->token;
    if (accept(p, "not") || accept(p, "!")) {
        const gc_node_id operand = parse_nested(p, GC_COMPARISON_LEVEL);
        return build(p, start, GC_NOT, operand, operand);
    }
    gc_node_id chain;
    if (gc_accept_text_comparison(p, &chain)) return chain;
    gc_node_id left = at_comparison(p) ? gc_build_x(p, start) : parse_level(p, GC_BIT_OR_LEVEL);
    gc_note_quoted_form(p, start, left);
    chain = left;
    for (bool first = true; !failed(p) && at_comparison(p); first = false) {
        const gc_symbol *comparison = gc_find_symbol(p->token, GC_COMPARISON_LEVEL);
        gc_node_id link;
        if (comparison) {
            const gc_token at = take(p);
            p->bitwise = (gc_token){0};
            const bool is_equality = comparison->op == GC_EQUAL || comparison->op == GC_NOT_EQUAL;
            const gc_token right_start = p->token;
            if (is_equality) p->value_place = p->token.text;
            const gc_node_id right = parse_level(p, GC_BIT_OR_LEVEL);
            if (p->bitwise.length && at_comparison(p))
                REFUSE(p, p->bitwise,
                       "this would act on bits, before the comparisons round it; join them with "
                       "'and' or 'or', or add brackets");
            check_not_nan(p, at, left);
            check_not_nan(p, at, right);
            if (is_equality) check_is_exact(p, right_start, left), check_is_exact(p, start, right);
            link = build(p, at, comparison->op, left, right);
            left = right;
        } else {
            link = parse_membership(p, left);
        }
        chain = first ? link : build(p, start, GC_AND, chain, link);
    }
    return chain;
}

// As the 2 in "x == 1 or 2". The operand began at `start`.
static void check_not_bare_number(gc_parser *p, gc_token start, gc_node_id operand, gc_token logic) {
    if (!p->layout || failed(p)) return;
    const gc_node *node = gc_node_at(p->tree, operand);
    if (node->op == GC_CONSTANT && node->type != GC_BOOL && !node->is_variable)
        REFUSE(
            p, start,
            "a number on its own beside '%.*s' is always %s; to test for several values, write x in (1, 2)",
            (int)logic.length, logic.text, node->exact != 0 ? "true" : "false");
}

static gc_node_id parse_level(gc_parser *p, gc_level level) {
    if (failed(p)) return 0;
    if (level == GC_COMPARISON_LEVEL) return parse_comparison(p);
    if (level == GC_UNARY_LEVEL) return parse_unary(p);
    const gc_token start = p->token;
    gc_node_id left = parse_level(p, level + 1);
    for (const gc_symbol *infix; !failed(p) && (infix = gc_find_symbol(p->token, level));) {
        const gc_token at = take(p);
        if (level == GC_BIT_AND_LEVEL || level == GC_BIT_OR_LEVEL) p->bitwise = at;
        const gc_token right_start = p->token;
        const gc_node_id right = parse_level(p, level + 1);
        if (level == GC_OR_LEVEL || level == GC_AND_LEVEL) {
            check_not_bare_number(p, start, left, at);
            check_not_bare_number(p, right_start, right, at);
        }
        left = build(p, at, infix->op, left, right);
    }
    return left;
}

static void check_operators(gc_parser *p) {
    const gc_token name = gc_find_split_name(p->text, p->layout), power = gc_find_xor_as_power(p->text);
    const gc_shown shown = gc_show(name.text, name.length);
    if (name.length)
        REFUSE(p, name,
               "%s is a field's name, but would be read as arithmetic; write `%s` for the field, or put "
               "blanks round the operator",
               shown.text, shown.text);
    if (power.length)
        REFUSE(p, power,
               "^ is exclusive or; write ** for a power, or the number in hexadecimal if bits are meant");
}

static bool parse_all(gc_parser *p, gc_predicates predicates) {
    p->predicates = predicates;
    p->parse_expression = parse_expression;
    if (!gc_check_parameters(p)) return false;
    gc_node_id all = predicates.count ? 0 : gc_tree_add_truth(p->tree, true, p->error);
    size_t length = 0;
    for (size_t k = 0; k < predicates.count && !failed(p); k++) {
        p->text = predicates.texts[k];
        length += strlen(p->text);
        if (length > GC_MAX_PREDICATE)
            return gc_fail(
                p->error, GC_BAD_PREDICATE,
                "it is longer than the limit of 64 KiB; keep long lists apart from it, or use a mask");
        p->token = gc_next_token(p->text);
        p->last_item = SIZE_MAX;
        if (p->layout) check_operators(p);
        const gc_node_id one = parse_level(p, GC_OR_LEVEL);
        if (p->token.kind != GC_TOKEN_END)
            REFUSE(p, p->token, "%s",
                   gc_advice_on(
                       p->token,
                       "expected an operator here, such as 'and' or '>'; quote an odd name as `a name`"));
        all = k == 0 ? one : build(p, p->token, GC_AND, all, one);
    }
    if (p->layout) p->tree->root = gc_tree_add_condition(p->tree, all, p->error);
    if (p->error_place && p->error->code != GC_NO_MEMORY) {
        if (predicates.is_implied)
            p->error->cause = GC_NO_DEFAULT_TEST;
        else
            gc_error_point_at(p->error, p->text, p->error_place);
    }
    return !failed(p);
}

bool gc_find_references(gc_predicates predicates, gc_references *references, gc_error *error) {
    gc_tree constants = {0};
    const bool ok =
        parse_all(&(gc_parser){.tree = &constants, .references = references, .error = error}, predicates);
    gc_tree_release(&constants);
    return ok;
}

bool gc_parse_predicates(gc_predicates predicates, const gc_layout *layout, gc_tree *tree, gc_error *error) {
    return parse_all(&(gc_parser){.layout = layout, .tree = tree, .error = error}, predicates);
}
