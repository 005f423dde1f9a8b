#include "pred/syntax/names.h"
#include "pred/syntax/parameters.h"

#include "base/bits.h"
#include "pred/syntax/vectors.h"

#include <stdlib.h>
#include <strings.h>

bool gc_is_name(gc_token token) {
    const bool is_keyword = gc_token_is(token, "and") || gc_token_is(token, "or") ||
                            gc_token_is(token, "not") || gc_token_is(token, "in");
    return (token.kind == GC_TOKEN_WORD && !is_keyword) || token.kind == GC_TOKEN_QUOTED ||
           token.kind == GC_TOKEN_COLUMN;
}

static size_t count_fields_named(const gc_parser *p, gc_name name) {
    return gc_layout_find(p->layout, name.text, name.length, &(size_t){0}, &(size_t){0});
}

// --- Fields ---

static gc_node_id build_item(gc_parser *p, gc_token at, size_t item) {
    p->last_item = item;
    return p->layout ? placed(p, at, gc_tree_add_field(p->tree, p->layout, item, p->is_in_prev, p->error))
                     : 0;
}

static gc_node_id refuse_listing_fields(gc_parser *p, gc_token at, const char *problem) {
    return REFUSE(p, at, "%s; name one of %s", problem, gc_layout_list_names(p->layout).text);
}

static size_t parse_column(gc_parser *p) {
    const gc_token token = take(p);
    const size_t item = strtoull(token.text + 1, NULL, 10) - 1;
    if (!p->layout)
        p->references->width = gc_max(p->references->width, item + 1);
    else if (item >= gc_element_items(p->layout))
        refuse_listing_fields(p, token, "there is no such field");
    return item;
}

static bool is_whole_element(const gc_parser *p, gc_token token) {
    if (token.kind == GC_TOKEN_COLUMN) return strtoull(token.text + 1, NULL, 10) == 0;
    return gc_token_is(token, "x") && (p->reduction || gc_token_is(following(token), "[")) &&
           !(p->layout && count_fields_named(p, gc_name_in(token)));
}

// A reduction of single numbers would not be the whole array's, as its writer may well expect.
static gc_vector whole_element(gc_parser *p, gc_token at) {
    const gc_vector all = gc_whole_element(p);
    if (all.items < 2 && !(all.items && (p->layout->row || gc_layout_item(p->layout, all.first).is_vector)))
        REFUSE(p, at,
               "a reduction or a slice is of one row, and each element here is a single number; a whole "
               "array's mean, sum or extreme must be worked out first");
    if (p->layout->is_complex && at.kind != GC_TOKEN_COLUMN)
        REFUSE(p, at, "these are complex numbers; to take their parts one by one, write $0");
    return all;
}

// The items of the field that has this name.
static gc_vector find_field(gc_parser *p, gc_token token) {
    const gc_name name = gc_name_in(token);
    gc_vector field = {0};
    const size_t matches = gc_layout_find(p->layout, name.text, name.length, &field.first, &field.items);
    if (!matches && gc_find_symbol(token, GC_FUNCTION_LEVEL) && !gc_is_builtin_name(token))
        REFUSE(p, token, "no field has this name, and the function needs its arguments in brackets");
    if (matches > 1) refuse_listing_fields(p, token, "several fields have this name");
    if (!matches)
        gc_error_set_cause(p->error, GC_BAD_PREDICATE, GC_UNKNOWN_NAME,
                           "no field has this name; name one of %s", gc_layout_list_names(p->layout).text);
    else if (gc_token_is(token, "i") && *gc_layout_item(p->layout, field.first).name != 'i')
        REFUSE(p, token, "this could be the field I or the position; write I, or index()");
    placed(p, token, 0);
    return field;
}

static void add_reference(gc_parser *p, gc_token token, bool is_whole) {
    gc_name name = gc_name_in(token);
    name.is_optional = is_whole;
    p->references->has_vectors |= is_whole;
    const bool may_be_text = token.text == p->value_place && token.kind == GC_TOKEN_WORD;
    if (token.kind != GC_TOKEN_COLUMN)
        gc_references_add_name_from(p->references, name, (gc_name_origin){p->text, token.text, may_be_text},
                                    p->error);
}

// True if it is a vector; else it is one item.
static bool parse_items(gc_parser *p, gc_vector *items) {
    const bool is_whole = is_whole_element(p, p->token);
    if (p->token.kind == GC_TOKEN_COLUMN && !is_whole) {
        *items = (gc_vector){parse_column(p), .items = 1};
        return false;
    }
    const gc_token token = take(p);
    if (!p->layout) add_reference(p, token, is_whole);
    *items = !p->layout ? (gc_vector){0} : is_whole ? whole_element(p, token) : find_field(p, token);
    const bool has_subscript = gc_token_is(p->token, "[");
    const bool is_number = p->layout && !failed(p) && !is_whole && items->items == 1 &&
                           !gc_layout_item(p->layout, items->first).is_vector;
    const bool is_vector =
        gc_parse_subscript(p, token, items) || (!has_subscript && (is_whole || items->items > 1));
    // In a point cloud, x[:3] would else be the coordinate x alone.
    if (is_vector && is_number)
        REFUSE(p, token,
               "this field is a single number, and has no slices; to slice the whole element, write $0[a:b]");
    if (is_vector && p->layout && !p->reduction)
        REFUSE(p, token,
               "this has %zu items; choose one with [0] to [%zu], or reduce them with any, all, sum, mean, "
               "norm, min or max",
               items->items, items->items - 1);
    if (is_vector || !p->layout || failed(p)) return is_vector;
    items->first = gc_vector_item(p, *items, 0);
    if (p->reduction && !has_subscript)
        p->reduction->has_lone_item |= gc_layout_item(p->layout, items->first).is_vector;
    return false;
}

static gc_node_id parse_field(gc_parser *p) {
    const gc_token token = p->token;
    gc_vector items;
    const bool is_vector = parse_items(p, &items);
    return !p->layout || failed(p) ? 0
           : is_vector             ? gc_build_vector(p, token, items)
                                   : build_item(p, token, items.first);
}

size_t gc_parse_text_field(gc_parser *p) {
    const gc_token token = p->token;
    gc_vector items;
    if (parse_items(p, &items) && p->layout) REFUSE(p, token, "text is tested one field at a time; name one");
    return p->last_item = items.first;
}

bool gc_check_may_use_prev(gc_parser *p, gc_token at) {
    if (p->is_in_prev) REFUSE(p, at, GC_NESTED_PREV);
    if (p->reduction) REFUSE(p, at, "a reduction can't hold prev; put prev round the reduction");
    return !failed(p);
}

// --- Complex numbers ---

static bool find_part(const gc_parser *p, gc_name number, const char *part, size_t *item) {
    gc_buffer name = {0};
    size_t items;
    const bool is_found = gc_buffer_printf(&name, p->error, "%.*s%s%s", (int)number.length, number.text,
                                           number.length ? "." : "", part) &&
                          gc_layout_find(p->layout, (const char *)name.data, name.size, item, &items) == 1 &&
                          items == 1;
    gc_buffer_release(&name);
    return is_found;
}

static bool find_parts(const gc_parser *p, gc_name name, size_t parts[2]) {
    return find_part(p, name, "re", &parts[0]) && find_part(p, name, "im", &parts[1]);
}

// A complex number z is the fields z.re and z.im. An element that holds nothing else is also x, and then may
// have no name.
static bool find_complex(const gc_parser *p, gc_name name, size_t parts[2]) {
    if (!p->layout || gc_element_items(p->layout) < 2 || count_fields_named(p, name)) return false;
    if (find_parts(p, name, parts)) return true;
    if (name.length != 1 || *name.text != 'x' || gc_element_items(p->layout) != 2) return false;
    const char *first = gc_layout_item(p->layout, 0).name, *dot = first ? strrchr(first, '.') : NULL;
    return find_parts(p, (gc_name){dot ? first : "", dot ? (size_t)(dot - first) : 0, false}, parts);
}

static gc_node_id refuse_complex(gc_parser *p, gc_token at, gc_name name) {
    return REFUSE(p, at,
                  "a complex number holds several values, so it is unclear which to test; write abs(%s) for "
                  "its magnitude, or name one of %s",
                  gc_show(name.text, name.length).text, gc_layout_list_names(p->layout).text);
}

static gc_node_id build_squared_part(gc_parser *p, gc_token at, size_t item) {
    const gc_constant two = {2, 2, .is_integer = true}, zero_of_cu8 = {127.5, .rounded = 127.5};
    gc_node_id part = build_item(p, at, item);
    if (gc_layout_item(p->layout, item).type == GC_U8)
        part = build(p, at, GC_SUBTRACT, part, gc_tree_add_constant(p->tree, zero_of_cu8, p->error));
    return build(p, at, GC_POWER, part, gc_tree_add_constant(p->tree, two, p->error));
}

static bool build_magnitude(gc_parser *p, gc_token at, gc_name name, gc_node_id *magnitude) {
    size_t parts[2];
    if (!find_complex(p, name, parts)) return false;
    const gc_node_id real = build_squared_part(p, at, parts[0]);
    const gc_node_id sum = build(p, at, GC_ADD, real, build_squared_part(p, at, parts[1]));
    *magnitude = build(p, at, GC_SQRT, sum, sum);
    return true;
}

bool gc_accept_complex(gc_parser *p, gc_node_id *magnitude) {
    const gc_token token = p->token;
    if (!gc_is_name(token) || gc_find_parameter(p, token) || is_whole_element(p, token) ||
        !gc_token_is(following(token), ")") || !build_magnitude(p, token, gc_name_in(token), magnitude))
        return false;
    take(p);
    return true;
}

// --- Words of the language ---

static const gc_name x_name = {"x", 1, false};

gc_node_id gc_build_x(gc_parser *p, gc_token at) {
    if (!p->layout) return 0;
    size_t item = 0, items = gc_element_items(p->layout), parts[2];
    // A short form is about the whole element, even where a field is called x.
    if (p->reduction) return gc_build_vector(p, at, whole_element(p, at));
    if (find_complex(p, x_name, parts)) return refuse_complex(p, at, x_name);
    // Someone who gives no test for a point cloud doesn't mean to lose the points whose x is 0.
    if ((p->predicates.is_implied && items > 1) || gc_layout_find(p->layout, "x", 1, &item, &items) > 1 ||
        items != 1)
        return refuse_listing_fields(p, at,
                                     "an element holds several values, so it is unclear which to test");
    if (!gc_token_is(at, "x") && p->last_item != SIZE_MAX && p->last_item != item)
        return refuse_listing_fields(p, at, "this could be about x or about the field before it");
    return build_item(p, at, item);
}

static bool is_word(gc_token token, const char *word) {
    return token.length == strlen(word) && strncasecmp(token.text, word, token.length) == 0;
}

// A function that may stand alone, for its value at x. Words such as exp and log are too often columns'
// names.
static const gc_symbol *find_short_form(gc_token word) {
    const gc_symbol *function = gc_find_symbol(word, GC_FUNCTION_LEVEL);
    return function && gc_arity(function->op) == 1 && !gc_is_from_libm(function->op) ? function : NULL;
}

bool gc_is_builtin_name(gc_token token) {
    return token.kind == GC_TOKEN_WORD &&
           (gc_token_is(token, "x") || gc_token_is(token, "i") || gc_token_is(token, "prev") ||
            find_short_form(token) || is_word(token, "true") || is_word(token, "false") ||
            gc_number_parse(token.text, token.length, '.', &(gc_number){0}));
}

static gc_node_id build_short_form(gc_parser *p, gc_token word, gc_op op) {
    gc_node_id value;
    if (op == GC_ABS && !p->reduction && build_magnitude(p, word, x_name, &value)) return value;
    value = gc_build_x(p, word);
    const bool classifies = op == GC_IS_NAN || op == GC_IS_INF || op == GC_IS_FINITE;
    if (classifies && !p->reduction && !failed(p) && gc_element_items(p->layout) > 1)
        return REFUSE(p, word,
                      "%s on its own would test only the field x; write %s(x), and likewise for each other "
                      "field to test",
                      gc_spelling_of(op), gc_spelling_of(op));
    return build(p, word, op, value, value);
}

static gc_node_id build_previous_x(gc_parser *p, gc_token word) {
    if (!gc_check_may_use_prev(p, word)) return 0;
    p->is_in_prev = true;
    const gc_node_id x = gc_build_x(p, word);
    p->is_in_prev = false;
    return x;
}

static gc_node_id parse_builtin(gc_parser *p) {
    const gc_token word = take(p);
    if (!p->layout) {
        gc_references_add_name(p->references, (gc_name){word.text, word.length, true}, p->error);
        return 0;
    }
    const gc_symbol *function = find_short_form(word);
    gc_number number;
    if (gc_token_is(word, "x")) return gc_build_x(p, word);
    if (gc_token_is(word, "i")) return gc_tree_add_index(p->tree, p->is_in_prev, p->error);
    if (gc_token_is(word, "prev")) return build_previous_x(p, word);
    if (function) return build_short_form(p, word, function->op);
    if (gc_number_parse(word.text, word.length, '.', &number))
        return gc_tree_add_constant(p->tree, gc_constant_of(&number, word.text, word.length), p->error);
    return gc_tree_add_truth(p->tree, is_word(word, "true"), p->error);
}

gc_node_id gc_parse_name(gc_parser *p) {
    const gc_token token = p->token;
    const gc_parameter *parameter = gc_find_parameter(p, token);
    if (parameter) return gc_parse_parameter(p, parameter);
    const bool is_field = gc_token_is(following(token), "[") || is_whole_element(p, token) ||
                          (p->layout && count_fields_named(p, gc_name_in(token)));
    if (!is_field && gc_is_builtin_name(token)) return parse_builtin(p);
    size_t parts[2];
    if (find_complex(p, gc_name_in(token), parts)) return refuse_complex(p, token, gc_name_in(token));
    return parse_field(p);
}
