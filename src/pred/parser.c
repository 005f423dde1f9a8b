// Parses predicates by recursive descent. After an error every function falls through, and the first error
// stands.
#include "pred/parser.h"

#include "base/bits.h"
#include "base/number.h"
#include "pred/advice.h"

#include <stdio.h>
#include <stdlib.h>
#include <strings.h>

// Up to this many constants, a range test for each is faster than a lookup.
enum { MOST_TESTED_ITEMS = 16 };

typedef struct {
    gc_predicates predicates;
    const char *text;
    gc_token token;
    int depth;
    gc_token bitwise;        // the last & or | at this depth
    size_t last_item;        // the field named last in this text, or SIZE_MAX
    const gc_layout *layout; // NULL while only collecting mentions
    gc_tree *tree;
    gc_mentions *mentions;
    gc_warnings *warnings; // NULL while only collecting mentions
    gc_error *error;
    const char *error_place;
} parser;

typedef struct {
    const char *spelling;
    gc_op op;
    int level;
} symbol;

enum {
    OR_LEVEL,
    AND_LEVEL,
    COMPARISON_LEVEL,
    BIT_OR_LEVEL,
    BIT_XOR_LEVEL,
    BIT_AND_LEVEL,
    SHIFT_LEVEL,
    SUM_LEVEL,
    PRODUCT_LEVEL,
    UNARY_LEVEL,
    FUNCTION_LEVEL
};

static const symbol symbols[] = {
    {"or", GC_OR, OR_LEVEL},
    {"||", GC_OR, OR_LEVEL},
    {"and", GC_AND, AND_LEVEL},
    {"&&", GC_AND, AND_LEVEL},
    {"<", GC_LESS, COMPARISON_LEVEL},
    {"<=", GC_LESS_EQUAL, COMPARISON_LEVEL},
    {">", GC_GREATER, COMPARISON_LEVEL},
    {">=", GC_GREATER_EQUAL, COMPARISON_LEVEL},
    {"==", GC_EQUAL, COMPARISON_LEVEL},
    {"=", GC_EQUAL, COMPARISON_LEVEL},
    {"!=", GC_NOT_EQUAL, COMPARISON_LEVEL},
    {"|", GC_BIT_OR, BIT_OR_LEVEL},
    {"^", GC_BIT_XOR, BIT_XOR_LEVEL},
    {"&", GC_BIT_AND, BIT_AND_LEVEL},
    {"<<", GC_SHIFT_LEFT, SHIFT_LEVEL},
    {">>", GC_SHIFT_RIGHT, SHIFT_LEVEL},
    {"+", GC_ADD, SUM_LEVEL},
    {"-", GC_SUBTRACT, SUM_LEVEL},
    {"*", GC_MULTIPLY, PRODUCT_LEVEL},
    {"/", GC_DIVIDE, PRODUCT_LEVEL},
    {"%", GC_MODULO, PRODUCT_LEVEL},
    {"-", GC_NEGATE, UNARY_LEVEL},
    {"~", GC_COMPLEMENT, UNARY_LEVEL},
    {"abs", GC_ABS, FUNCTION_LEVEL},
    {"sqrt", GC_SQRT, FUNCTION_LEVEL},
    {"floor", GC_FLOOR, FUNCTION_LEVEL},
    {"ceil", GC_CEIL, FUNCTION_LEVEL},
    {"min", GC_MIN, FUNCTION_LEVEL},
    {"max", GC_MAX, FUNCTION_LEVEL},
    {"isnan", GC_IS_NAN, FUNCTION_LEVEL},
    {"isinf", GC_IS_INF, FUNCTION_LEVEL},
    {"isfinite", GC_IS_FINITE, FUNCTION_LEVEL},
};

static const symbol *find_symbol(gc_token token, int level) {
    for (size_t k = 0; k < GC_LENGTH(symbols); k++)
        if (symbols[k].level == level && gc_token_is(token, symbols[k].spelling)) return &symbols[k];
    return NULL;
}

static bool failed(const parser *p) {
    return p->error->code != GC_OK;
}

static gc_token following(gc_token token) {
    return gc_next_token(token.text + token.length);
}

static gc_token take(parser *p) {
    const gc_token taken = p->token;
    p->token = following(taken);
    return taken;
}

static bool accept(parser *p, const char *spelling) {
    if (failed(p) || !gc_token_is(p->token, spelling)) return false;
    take(p);
    return true;
}

// Gives a new error its place, and passes `id` on.
static gc_node_id placed(parser *p, gc_token at, gc_node_id id) {
    if (failed(p) && !p->error_place) p->error_place = at.text;
    return id;
}

#define REFUSE(p, at, ...)                                                                                   \
    (gc_error_set((p)->error, GC_BAD_PREDICATE, GC_NO_HINT, __VA_ARGS__), placed(p, at, 0))

static void expect(parser *p, const char *spelling) {
    if (!accept(p, spelling)) REFUSE(p, p->token, "expected '%s' here", spelling);
}

static gc_node_id build(parser *p, gc_token at, gc_op op, gc_node_id left, gc_node_id right) {
    return p->layout ? placed(p, at, gc_tree_add_operation(p->tree, op, left, right, p->error)) : 0;
}

static gc_node_id parse_level(parser *p, int level);

static gc_node_id parse_nested(parser *p, int level) {
    if (p->depth == GC_MAX_NESTING)
        return REFUSE(p, p->token, "nested deeper than the limit of %d; simplify it", GC_MAX_NESTING);
    const gc_token bitwise = p->bitwise;
    p->depth++;
    const gc_node_id nested = parse_level(p, level);
    p->depth--;
    p->bitwise = bitwise;
    return nested;
}

// --- Names ---

static gc_node_id build_item(parser *p, gc_token at, size_t item, bool previous) {
    p->last_item = item;
    return placed(p, at, gc_tree_add_field(p->tree, p->layout, item, previous, p->error));
}

static gc_node_id refuse_listing_fields(parser *p, gc_token at, const char *problem) {
    return REFUSE(p, at, "%s; name one of %s", problem, gc_layout_list_names(p->layout).text);
}

// `x`, spelled or implied: the field of that name, or else the whole element.
static gc_node_id build_x(parser *p, gc_token at, bool previous) {
    if (!p->layout) return 0;
    size_t item = 0, items = gc_element_items(p->layout);
    if (gc_layout_find(p->layout, "x", 1, &item, &items) > 1 || items != 1)
        return refuse_listing_fields(p, at,
                                     "an element holds several values, so it is unclear which to test");
    if (!gc_token_is(at, "x") && p->last_item != SIZE_MAX && p->last_item != item)
        return refuse_listing_fields(p, at, "this could be about x or about the field before it");
    return build_item(p, at, item, previous);
}

static gc_node_id parse_column(parser *p, bool previous) {
    const gc_token token = take(p);
    const size_t item = strtoull(token.text + 1, NULL, 10) - 1;
    if (item == SIZE_MAX) return REFUSE(p, token, "fields are numbered from $1");
    if (!p->layout) {
        gc_mentions_add_column(p->mentions, item, p->error);
        return 0;
    }
    if (item >= gc_element_items(p->layout)) return refuse_listing_fields(p, token, "there is no such field");
    return build_item(p, token, item, previous);
}

// Takes `[k]` if it follows.
static size_t parse_subscript(parser *p) {
    if (!accept(p, "[")) return SIZE_MAX;
    const gc_token digits = take(p);
    if (digits.length == 0 || strspn(digits.text, "0123456789") != digits.length)
        REFUSE(p, digits, "expected a position from 0 here");
    expect(p, "]");
    return gc_min(strtoull(digits.text, NULL, 10), SIZE_MAX - 1);
}

static bool is_word(gc_token token, const char *word) {
    return token.length == strlen(word) && strncasecmp(token.text, word, token.length) == 0;
}

static gc_node_id build_constant(parser *p, gc_token token, const gc_number *number) {
    return gc_tree_add_constant(p->tree, gc_constant_of(number, token.text, token.length), p->error);
}

// What a word means when no field has that name; false if nothing.
static bool build_builtin(parser *p, gc_token word, bool previous, gc_node_id *id) {
    const symbol *function = find_symbol(word, FUNCTION_LEVEL);
    gc_number number;
    if (previous && !gc_token_is(word, "x")) return false;
    if (gc_token_is(word, "x")) {
        *id = build_x(p, word, previous);
    } else if (gc_token_is(word, "i")) {
        *id = gc_tree_add_index(p->tree, p->error);
    } else if (gc_token_is(word, "prev")) {
        *id = build_x(p, word, true);
    } else if (function && gc_arity(function->op) == 1) {
        const gc_node_id x = build_x(p, word, false);
        *id = build(p, word, function->op, x, x);
    } else if (is_word(word, "true") || is_word(word, "false")) {
        *id = gc_tree_add_truth(p->tree, is_word(word, "true"), p->error);
    } else if (gc_number_parse(word.text, word.length, '.', &number)) {
        *id = build_constant(p, word, &number);
    } else {
        return false;
    }
    return true;
}

// A field I hides the position i, and a field X the whole element.
static void warn_of_hidden_name(const parser *p, gc_token token, size_t item) {
    const bool is_i = gc_token_is(token, "i");
    if (!is_i && !(gc_token_is(token, "x") && gc_element_items(p->layout) > 1)) return;
    const char *field = gc_layout_item(p->layout, item).name;
    if (*field != *token.text)
        gc_warn(p->warnings, GC_NO_HINT, "predicate: %c is taken as the field %s; write %s for that%s",
                *token.text, field, field, is_i ? ", or index() for the position" : "");
}

static const gc_parameter *find_parameter(const parser *p, gc_token token) {
    if (token.kind != GC_TOKEN_WORD && token.kind != GC_TOKEN_QUOTED) return NULL;
    const size_t quotes = token.kind == GC_TOKEN_QUOTED;
    const gc_token name = {token.kind, token.text + quotes, token.length - 2 * quotes};
    for (size_t k = 0; k < p->predicates.parameter_count; k++)
        if (gc_token_is(name, p->predicates.parameters[k].name)) return &p->predicates.parameters[k];
    return NULL;
}

static gc_node_id parse_parameter(parser *p, const gc_parameter *parameter) {
    const gc_token token = take(p);
    if (parameter->kind == GC_LIST_PARAMETER)
        return REFUSE(p, token, "this parameter is a list; test it as in 'x in %s'",
                      gc_show(token.text, token.length).text);
    const gc_constant value = {parameter->value, (double)parameter->value,
                               parameter->kind == GC_INTEGER_PARAMETER};
    return gc_tree_add_variable(p->tree, value, p->error);
}

static bool is_fields_name(const gc_layout *layout, const char *name) {
    size_t item, items;
    if (strcmp(name, "x") == 0 && gc_element_items(layout) == 1) return true;
    return gc_layout_find(layout, name, strlen(name), &item, &items) &&
           strcmp(gc_layout_item(layout, item).name, name) == 0;
}

static bool check_parameters(const parser *p) {
    const gc_parameter *parameters = p->predicates.parameters;
    for (size_t k = 0; k < p->predicates.parameter_count; k++) {
        const char *name = parameters[k].name;
        if (p->layout && is_fields_name(p->layout, name))
            return gc_fail(p->error, GC_BAD_PREDICATE, "the parameter '%s' has a field's name; rename it",
                           gc_show_string(name).text);
        for (size_t earlier = 0; earlier < k; earlier++)
            if (strcmp(parameters[earlier].name, name) == 0)
                return gc_fail(p->error, GC_BAD_PREDICATE, "two parameters are named '%s'; rename one",
                               gc_show_string(name).text);
    }
    return true;
}

static gc_node_id parse_name(parser *p, bool previous) {
    if (p->token.kind == GC_TOKEN_COLUMN) return parse_column(p, previous);
    const gc_parameter *parameter = find_parameter(p, p->token);
    if (parameter) return parse_parameter(p, parameter);
    const gc_token token = take(p);
    const size_t quotes = token.kind == GC_TOKEN_QUOTED, subscript = parse_subscript(p);
    gc_name name = {token.text + quotes, token.length - 2 * quotes, false};
    gc_node_id id = 0;
    size_t item = 0, items = 0;
    const size_t matches = p->layout ? gc_layout_find(p->layout, name.text, name.length, &item, &items) : 0;
    name.is_optional = !matches && subscript == SIZE_MAX && build_builtin(p, token, previous, &id);

    if (!p->layout) {
        gc_mentions_add_name(p->mentions, name, p->error);
        return 0;
    }
    if (name.is_optional) return id;
    if (matches != 1)
        return refuse_listing_fields(p, token,
                                     matches ? "several fields have this name" : "no field has this name");
    if (subscript == SIZE_MAX ? items != 1 : subscript >= items)
        return REFUSE(p, token, "this field has %zu items; choose one with [0] to [%zu]", items, items - 1);
    warn_of_hidden_name(p, token, item);
    return build_item(p, token, item + (subscript == SIZE_MAX ? 0 : subscript), previous);
}

// --- Expressions, tightest first ---

static bool is_name(gc_token token) {
    const bool is_keyword = gc_token_is(token, "and") || gc_token_is(token, "or") ||
                            gc_token_is(token, "not") || gc_token_is(token, "in");
    return (token.kind == GC_TOKEN_WORD && !is_keyword) || token.kind == GC_TOKEN_QUOTED ||
           token.kind == GC_TOKEN_COLUMN;
}

static gc_node_id parse_call(parser *p) {
    const gc_token name = take(p);
    const symbol *function = find_symbol(name, FUNCTION_LEVEL);
    take(p);
    gc_node_id value;
    if (gc_token_is(name, "prev")) {
        value =
            is_name(p->token) ? parse_name(p, true) : REFUSE(p, p->token, "prev takes the name of a field");
    } else if (gc_token_is(name, "index")) {
        value = gc_tree_add_index(p->tree, p->error);
    } else if (!function) {
        return REFUSE(p, name,
                      "no such function; use abs sqrt floor ceil min max isnan isinf isfinite prev or index, "
                      "or quote a field's name as `mass (g)`");
    } else if (gc_arity(function->op) == 1) {
        value = parse_nested(p, OR_LEVEL);
        value = build(p, name, function->op, value, value);
    } else {
        value = parse_nested(p, OR_LEVEL);
        expect(p, ",");
        do
            value = build(p, name, function->op, value, parse_nested(p, OR_LEVEL));
        while (accept(p, ","));
    }
    expect(p, ")");
    return value;
}

static gc_node_id parse_constant(parser *p) {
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
    return build_constant(p, token, &number);
}

static gc_node_id parse_unary(parser *p) {
    const symbol *prefix = find_symbol(p->token, UNARY_LEVEL);
    if (prefix) {
        const gc_token at = take(p);
        const gc_node_id operand = parse_nested(p, UNARY_LEVEL);
        return build(p, at, prefix->op, operand, operand);
    }
    if (accept(p, "+")) return parse_nested(p, UNARY_LEVEL);
    if (accept(p, "(")) {
        const gc_node_id inner = parse_nested(p, OR_LEVEL);
        expect(p, ")");
        return inner;
    }
    if (p->token.kind == GC_TOKEN_NUMBER) return parse_constant(p);
    if (gc_token_is(p->token, "`")) return REFUSE(p, p->token, "this name has no closing backquote; add one");
    if (!is_name(p->token))
        return REFUSE(p, p->token, "%s",
                      gc_advice_on(p->token, "expected a number, a name or '(' here, as in 'x > 0'"));
    return p->token.kind == GC_TOKEN_WORD && gc_token_is(following(p->token), "(") ? parse_call(p)
                                                                                   : parse_name(p, false);
}

static gc_node_id build_lookup(parser *p, gc_token at, gc_node_id value, gc_list list, bool must_copy) {
    return p->layout ? placed(p, at, gc_tree_add_lookup(p->tree, value, list, must_copy, p->error)) : 0;
}

// Whether the value equals any of the items, which are nodes.
static gc_node_id build_any_equal(parser *p, gc_token at, gc_node_id value, const gc_buffer *items) {
    const gc_node_id *ids = GC_ITEMS(*items, const gc_node_id);
    gc_buffer constants = {0};
    for (size_t k = 0; k < GC_COUNT(*items, gc_node_id); k++) {
        const gc_constant constant = gc_constant_in(gc_node_at(p->tree, ids[k]));
        if (gc_node_at(p->tree, ids[k])->op == GC_CONSTANT)
            gc_buffer_append(&constants, &constant, sizeof constant, p->error);
    }
    const gc_list list = {GC_NUMBER, constants.data, GC_COUNT(constants, gc_constant)};
    const bool is_long = list.count > MOST_TESTED_ITEMS;
    gc_node_id any =
        is_long ? build_lookup(p, at, value, list, true) : gc_tree_add_truth(p->tree, false, p->error);
    gc_buffer_release(&constants);
    for (size_t k = 0; k < GC_COUNT(*items, gc_node_id); k++) {
        if (is_long && gc_node_at(p->tree, ids[k])->op == GC_CONSTANT) continue;
        const gc_node_id equal = build(p, at, GC_EQUAL, value, ids[k]);
        any = k == 0 && !is_long ? equal : build(p, at, GC_OR, any, equal);
    }
    return any;
}

static gc_node_id parse_list(parser *p, gc_token at, gc_node_id value) {
    const gc_parameter *parameter = find_parameter(p, p->token);
    if (parameter && parameter->kind != GC_LIST_PARAMETER)
        return REFUSE(p, p->token, "this parameter is one number, not a list; test it with '=='");
    if (parameter) return build_lookup(p, take(p), value, parameter->list, false);

    const char *closing = accept(p, "[") ? "]" : ")";
    if (*closing == ')') expect(p, "(");
    gc_buffer items = {0};
    while (!failed(p) && !gc_token_is(p->token, closing)) {
        const gc_node_id item = parse_nested(p, BIT_OR_LEVEL);
        gc_buffer_append(&items, &item, sizeof item, p->error);
        if (!accept(p, ",")) break;
    }
    expect(p, closing);
    const gc_node_id any = p->layout && !failed(p) ? build_any_equal(p, at, value, &items) : 0;
    gc_buffer_release(&items);
    return any;
}

static gc_node_id parse_membership(parser *p, gc_node_id value) {
    const gc_token at = p->token;
    const bool negated = accept(p, "not");
    take(p);
    const gc_node_id any = parse_list(p, at, value);
    return negated ? build(p, at, GC_NOT, any, any) : any;
}

static bool at_comparison(const parser *p) {
    return find_symbol(p->token, COMPARISON_LEVEL) || gc_token_is(p->token, "in") ||
           (gc_token_is(p->token, "not") && gc_token_is(following(p->token), "in"));
}

static gc_node_id parse_comparison(parser *p) {
    const gc_token start = p->token;
    if (accept(p, "not") || accept(p, "!")) {
        const gc_node_id operand = parse_nested(p, COMPARISON_LEVEL);
        return build(p, start, GC_NOT, operand, operand);
    }
    gc_node_id left = at_comparison(p) ? build_x(p, start, false) : parse_level(p, BIT_OR_LEVEL),
               chain = left;
    for (bool first = true; !failed(p) && at_comparison(p); first = false) {
        const symbol *comparison = find_symbol(p->token, COMPARISON_LEVEL);
        gc_node_id link;
        if (comparison) {
            const gc_token at = take(p);
            p->bitwise = (gc_token){0};
            const gc_node_id right = parse_level(p, BIT_OR_LEVEL);
            if (p->bitwise.length && at_comparison(p))
                REFUSE(p, p->bitwise,
                       "this would act on bits, before the comparisons round it; join them with "
                       "'and' or 'or', or add brackets");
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
static void warn_of_bare_number(const parser *p, gc_token start, gc_node_id operand, gc_token logic) {
    if (!p->warnings || failed(p)) return;
    const gc_node *node = gc_node_at(p->tree, operand);
    if (node->op != GC_CONSTANT || node->type == GC_BOOL || node->is_variable) return;
    size_t length = (size_t)((logic.text > start.text ? logic : p->token).text - start.text);
    while (strchr(" \t\r\n", start.text[length - 1]))
        length--;
    gc_warn(
        p->warnings, GC_NO_HINT,
        "predicate: %s on its own beside '%.*s' is always %s; to test for several values, write x in (1, 2)",
        gc_show(start.text, length).text, (int)logic.length, logic.text, node->exact != 0 ? "true" : "false");
}

static gc_node_id parse_level(parser *p, int level) {
    if (failed(p)) return 0;
    if (level == COMPARISON_LEVEL) return parse_comparison(p);
    if (level == UNARY_LEVEL) return parse_unary(p);
    const gc_token start = p->token;
    gc_node_id left = parse_level(p, level + 1);
    for (const symbol *infix; !failed(p) && (infix = find_symbol(p->token, level));) {
        const gc_token at = take(p);
        if (level == BIT_AND_LEVEL || level == BIT_OR_LEVEL) p->bitwise = at;
        const gc_token right_start = p->token;
        const gc_node_id right = parse_level(p, level + 1);
        if (level == OR_LEVEL || level == AND_LEVEL) {
            warn_of_bare_number(p, start, left, at);
            warn_of_bare_number(p, right_start, right, at);
        }
        left = build(p, at, infix->op, left, right);
    }
    return left;
}

// Shows the text round the error, with a caret under the place.
static void point_at_error(const parser *p) {
    enum { CONTEXT = 40 };
    const char *start = p->error_place - gc_min((size_t)(p->error_place - p->text), CONTEXT);
    while (start < p->error_place && (*start & 0xC0) == 0x80)
        start++;
    const gc_shown before = gc_show(start, (size_t)(p->error_place - start));
    const char *cut = start > p->text ? "..." : "";
    int column = (int)strlen(cut);
    for (const char *at = before.text; *at; at++)
        column += (*at & 0xC0) != 0x80;

    snprintf(p->error->excerpt, sizeof p->error->excerpt, "    %s%.70s%.70s\n    %*s^", cut, before.text,
             gc_show(p->error_place, strlen(p->error_place)).text, column, "");
}

static bool parse_all(parser *p, gc_predicates predicates) {
    p->predicates = predicates;
    if (!check_parameters(p)) return false;
    gc_node_id all = predicates.count ? 0 : gc_tree_add_truth(p->tree, true, p->error);
    size_t length = 0;
    for (size_t k = 0; k < predicates.count && !failed(p); k++) {
        p->text = predicates.texts[k];
        length += strlen(p->text);
        if (length > GC_MAX_PREDICATE)
            return gc_fail_with_hint(p->error, GC_BAD_PREDICATE, GC_HINT_SHORTEN_PREDICATE,
                                     "it is longer than the limit of 64 KiB");
        p->token = gc_next_token(p->text);
        p->last_item = SIZE_MAX;
        const gc_node_id one = parse_level(p, OR_LEVEL);
        if (p->token.kind != GC_TOKEN_END)
            REFUSE(p, p->token, "%s",
                   gc_advice_on(
                       p->token,
                       "expected an operator here, such as 'and' or '>'; quote an odd name as `a name`"));
        if (p->warnings && !failed(p)) gc_warn_of_split_names(p->text, p->layout, p->warnings);
        all = k == 0 ? one : build(p, p->token, GC_AND, all, one);
    }
    if (p->layout) p->tree->root = gc_tree_add_condition(p->tree, all, p->error);
    if (p->error_place && p->error->code == GC_BAD_PREDICATE) {
        if (predicates.is_implied)
            p->error->hint = GC_HINT_GIVE_PREDICATE;
        else
            point_at_error(p);
    }
    return !failed(p);
}

bool gc_find_mentions(gc_predicates predicates, gc_mentions *mentions, gc_error *error) {
    gc_tree constants = {0};
    const bool ok =
        parse_all(&(parser){.tree = &constants, .mentions = mentions, .error = error}, predicates);
    gc_tree_release(&constants);
    return ok;
}

bool gc_parse_predicates(gc_predicates predicates, const gc_layout *layout, gc_tree *tree, gc_error *error) {
    return parse_all(
        &(parser){.layout = layout, .tree = tree, .warnings = predicates.warnings, .error = error},
        predicates);
}
