#include "pred/syntax/text_tests.h"

#include "base/bits.h"
#include "base/dates.h"
#include "pred/syntax/lists.h"
#include "pred/syntax/names.h"

#include <ctype.h>
#include <stdio.h>
#include <strings.h>

// A field, or else a quoted text.
typedef struct {
    gc_token token;
    size_t item;
    bool previous;
} operand;

static bool is_string(gc_token token) {
    return token.kind == GC_TOKEN_STRING;
}

static bool starts_text_call(gc_token token) {
    return gc_token_is(token, "text") && gc_token_is(following(token), "(");
}

static void check_input_is_text(gc_parser *p, gc_token at) {
    if (!p->layout || p->predicates.can_test_text) return;
    const gc_list_file *file = gc_find_list_file(p, at);
    if (file)
        REFUSE(p, at, "this list holds text, such as '%s', but the data is binary; give one number a line",
               file->first_text.value.text);
    else
        REFUSE(p, at,
               "strings can be tested only in a table of text, and this data is binary; compare with a "
               "number, or quote a field's name as `a name`");
}

// --- Tests ---

static gc_text_test *add_test(gc_parser *p, gc_text_relation relation, operand field, gc_node_id *id) {
    return p->layout ? gc_tree_add_text_test(p->tree, relation, field.item, field.previous, id, p->error)
                     : NULL;
}

static void check_order(gc_parser *p, gc_text_test *test, gc_string pattern, gc_token string) {
    gc_number number;
    const bool is_number = pattern.length <= GC_MAX_NUMBER &&
                           gc_number_parse(pattern.text, pattern.length, '.', &number) && !number.is_named;
    test->orders_dates = pattern.length && isdigit((uint8_t)*pattern.text);
    const bool is_sortable = test->orders_dates && gc_date_is_sortable(pattern);
    if (is_number && !(is_sortable && (number.is_integer || number.is_long_integer)))
        REFUSE(p, string,
               "this would be ordered as text, in which \"9\" comes after \"15\"; leave out the quotes to "
               "compare numbers");
    else if (test->orders_dates && !is_sortable)
        REFUSE(p, string,
               "this would be ordered byte by byte, which suits only dates and times such as 2024-01-31 and "
               "09:30; spell it so, and the data too");
}

static gc_node_id build_test(gc_parser *p, gc_text_relation relation, operand field, gc_token string) {
    gc_node_id id = 0;
    gc_text_test *test = add_test(p, relation, field, &id);
    if (!test ||
        !gc_unquote((gc_string){string.text + 1, string.length - 2}, *string.text, &test->pattern, p->error))
        return id;
    const gc_string pattern = {(const char *)test->pattern.data, test->pattern.size};
    test->encodings = gc_encoding_of(pattern);
    if (relation >= GC_TEXT_LESS && relation <= GC_TEXT_GREATER_EQUAL) check_order(p, test, pattern, string);
    return id;
}

static gc_text_relation relation_for(gc_op comparison, bool field_is_left) {
    switch (comparison) {
    case GC_LESS: return field_is_left ? GC_TEXT_LESS : GC_TEXT_GREATER;
    case GC_LESS_EQUAL: return field_is_left ? GC_TEXT_LESS_EQUAL : GC_TEXT_GREATER_EQUAL;
    case GC_GREATER: return relation_for(GC_LESS, !field_is_left);
    case GC_GREATER_EQUAL: return relation_for(GC_LESS_EQUAL, !field_is_left);
    default: return GC_TEXT_EQUAL;
    }
}

// --- Operands ---

static gc_token expect_string(gc_parser *p, const char *otherwise) {
    if (!is_string(p->token)) REFUSE(p, p->token, "%s", gc_advice_on(p->token, otherwise));
    return take(p);
}

static bool starts_prev(gc_token token) {
    return gc_token_is(token, "prev") && gc_token_is(following(token), "(");
}

static operand parse_field(gc_parser *p) {
    const bool has_prev = starts_prev(p->token);
    if (has_prev) gc_check_may_use_prev(p, p->token);
    if (has_prev) p->token = following(following(p->token));
    operand field = {p->token, 0, has_prev || p->is_in_prev};
    if (gc_is_name(p->token) && !gc_token_is(following(p->token), "("))
        field.item = gc_parse_text_field(p);
    else
        REFUSE(p, p->token,
               "expected a field here, as in name == \"a\" or $1 == \"a\"; a field's name is quoted as `a "
               "name`");
    if (has_prev) expect(p, ")");
    return field;
}

static operand parse_string(gc_parser *p) {
    return (operand){expect_string(p, "expected text in quotes here; test a number apart, after 'and'"), 0,
                     false};
}

// --- Lists ---

static void parse_listed_strings(gc_parser *p, gc_text_test *test) {
    gc_string_set *set = test ? &test->own_set : NULL;
    const char *closing = open_list(p);
    gc_buffer text = {0};
    while (!failed(p) && !gc_token_is(p->token, closing)) {
        const gc_token string = expect_string(p, GC_MIXED_LIST);
        if (set && !failed(p) &&
            gc_unquote((gc_string){string.text + 1, string.length - 2}, *string.text, &text, p->error))
            gc_string_set_add(set, (gc_string){(const char *)text.data, text.size}, p->error);
        if (test) test->encodings |= gc_encoding_of((gc_string){string.text, string.length});
        if (!accept(p, ",")) break;
    }
    expect(p, closing);
    gc_buffer_release(&text);
    if (set && !failed(p)) gc_string_set_index(set, p->error);
}

static const gc_list_file *parse_file(gc_parser *p) {
    if (!accept(p, "text")) {
        const gc_token at = p->token;
        const gc_list_file *file = gc_parse_list_file(p);
        if (file && file->first_text.line && !file->has_single_value)
            REFUSE(p, at,
                   "each line of this list, such as '%s', looks like several values; give one a line, or "
                   "write text(%s) to take each line as it is",
                   file->first_text.value.text, gc_show(at.text, at.length).text);
        return file;
    }
    expect(p, "(");
    const gc_list_file *file = gc_parse_list_file(p);
    expect(p, ")");
    return file;
}

static gc_node_id parse_membership(gc_parser *p, operand field) {
    const gc_token at = p->token;
    const bool negated = accept(p, "not");
    take(p);
    if (is_string(field.token))
        return REFUSE(
            p, at, "'in' tests a field against a list; to look within a field, write contains(name, \"a\")");
    gc_node_id id = 0;
    gc_text_test *test = add_test(p, GC_TEXT_IN_SET, field, &id);
    if (p->token.kind == GC_TOKEN_FILE || starts_text_call(p->token)) {
        const gc_list_file *file = parse_file(p);
        if (test && file) test->set = &file->texts, test->encodings = file->encodings;
    } else {
        parse_listed_strings(p, test);
    }
    if (test && test->encodings == (GC_UTF8 | GC_NOT_UTF8))
        REFUSE(p, at,
               "only some of this list's values are UTF-8; convert the others, as with 'iconv -f latin1 -t "
               "UTF-8'");
    return negated ? build(p, at, GC_NOT, id, id) : id;
}

// --- Comparisons ---

// An empty list suits any field, and only a test of text accepts whatever the field holds.
static bool is_text_list(const gc_parser *p, gc_token field, gc_token list) {
    const gc_list_file *file = gc_find_list_file(p, list);
    if (!file || file->first_number.line) return false;
    return file->first_text.line ? !file->first_row.line
                                 : gc_is_name(field) && !gc_is_builtin_name(field) &&
                                       (!p->layout || p->predicates.can_test_text);
}

// Looks ahead for the token that makes the next comparison one of text.
static bool find_text_operand(const gc_parser *p, gc_token *at) {
    *at = p->token;
    if (is_string(*at)) return true;
    if (starts_prev(*at) && gc_token_is(following(following(following(*at))), ")"))
        *at = following(following(following(following(*at))));
    else if (gc_is_name(*at))
        *at = following(*at);
    if (gc_find_symbol(*at, GC_COMPARISON_LEVEL)) return is_string(*at = following(*at));
    if (gc_token_is(*at, "not")) *at = following(*at);
    if (!gc_token_is(*at, "in")) return false;
    *at = following(*at);
    if (gc_token_is(*at, "(") || gc_token_is(*at, "[")) return is_string(*at = following(*at));
    return starts_text_call(*at) || is_text_list(p, p->token, *at);
}

// In a chain, fields and texts take turns.
static gc_node_id parse_link(gc_parser *p, operand *left) {
    const gc_symbol *comparison = gc_find_symbol(p->token, GC_COMPARISON_LEVEL);
    if (!comparison) return parse_membership(p, *left);
    const gc_token at = take(p);
    const bool field_is_left = !is_string(left->token);
    if (!field_is_left && !gc_is_name(p->token)) return REFUSE(p, left->token, GC_STRAY_TEXT);
    const operand right = field_is_left ? parse_string(p) : parse_field(p);
    const gc_token string = (field_is_left ? right : *left).token;
    const gc_node_id test =
        build_test(p, relation_for(comparison->op, field_is_left), field_is_left ? *left : right, string);
    *left = right;
    return comparison->op == GC_NOT_EQUAL ? build(p, at, GC_NOT, test, test) : test;
}

static operand parse_field_as_text(gc_parser *p) {
    if (!starts_text_call(p->token))
        REFUSE(p, p->token, "expected a second field here, as in text(a) != text(b)");
    p->token = following(following(p->token));
    const operand field = parse_field(p);
    if (field.previous != p->is_in_prev)
        REFUSE(p, field.token, "both fields must be of one row; put prev round the whole test");
    expect(p, ")");
    return field;
}

// The second field gets a test too, so that the reader finds its cell.
static gc_node_id parse_field_pair(gc_parser *p) {
    check_input_is_text(p, p->token);
    const operand left = parse_field_as_text(p);
    const gc_token at = take(p);
    const gc_symbol *comparison = gc_find_symbol(at, GC_COMPARISON_LEVEL);
    if (!comparison || (comparison->op != GC_EQUAL && comparison->op != GC_NOT_EQUAL))
        return REFUSE(p, at, "two fields are compared as text with == or !=, as in text(a) != text(b)");
    const operand right = parse_field_as_text(p);
    gc_node_id id = 0;
    gc_text_test *of_right = add_test(p, GC_TEXT_EQUAL, right, &id);
    if (of_right) gc_unquote((gc_string){"", 0}, '"', &of_right->pattern, p->error);
    gc_text_test *test = add_test(p, GC_TEXT_EQUAL_FIELD, left, &id);
    if (test) test->other_item = right.item;
    return comparison->op == GC_NOT_EQUAL ? build(p, at, GC_NOT, id, id) : id;
}

bool gc_accept_text_comparison(gc_parser *p, gc_node_id *test) {
    gc_token text;
    if (starts_text_call(p->token)) return *test = parse_field_pair(p), true;
    if (!find_text_operand(p, &text)) return false;
    check_input_is_text(p, text);
    // A missing left side is refused only once the input is known, since binary data calls for other advice.
    operand left = {p->token, 0, false};
    if (p->layout || !at_comparison(p)) left = is_string(p->token) ? parse_string(p) : parse_field(p);
    *test = at_comparison(p) ? parse_link(p, &left) : REFUSE(p, left.token, GC_STRAY_TEXT);
    while (!failed(p) && at_comparison(p))
        *test = build(p, text, GC_AND, *test, parse_link(p, &left));
    return true;
}

bool gc_accept_text_call(gc_parser *p, gc_node_id *test) {
    static const struct {
        const char *name;
        gc_text_relation relation;
    } functions[] = {
        {"contains", GC_TEXT_CONTAINS}, {"startswith", GC_TEXT_STARTS_WITH}, {"endswith", GC_TEXT_ENDS_WITH}};
    for (size_t k = 0; k < GC_LENGTH(functions); k++) {
        if (!gc_token_is(p->token, functions[k].name)) continue;
        check_input_is_text(p, take(p));
        expect(p, "(");
        const operand field = parse_field(p);
        if (!accept(p, ","))
            REFUSE(p, p->token, "expected ',' here, as in %s(name, \"a\")", functions[k].name);
        *test = build_test(p, functions[k].relation, field, expect_string(p, "expected text in quotes here"));
        expect(p, ")");
        return true;
    }
    return false;
}

// --- Advice ---

void gc_note_quoted_form(const gc_parser *p, gc_token start, gc_node_id left) {
    if (!p->layout || !p->predicates.can_test_text || failed(p)) return;
    const gc_node *node = gc_node_at(p->tree, left);
    if (node->op != GC_FIELD || !gc_is_name(start)) return;
    gc_use *use = gc_use_of(p->tree, node);
    gc_token relation = following(start);
    if (gc_token_is(relation, "not")) relation = following(relation);
    gc_token value = following(relation);
    const bool is_list = gc_token_is(relation, "in");
    const gc_shown before = gc_show(start.text, (size_t)(relation.text + relation.length - start.text));
    if (is_list && value.kind != GC_TOKEN_FILE) value = following(value);
    // Quotes would be bad advice for < and >, since "9" comes after "15".
    const gc_symbol *comparison = gc_find_symbol(relation, GC_COMPARISON_LEVEL);
    const bool is_equality = comparison && (comparison->op == GC_EQUAL || comparison->op == GC_NOT_EQUAL);
    if (!(is_list || is_equality) || (value.kind != GC_TOKEN_NUMBER && value.kind != GC_TOKEN_FILE) ||
        (gc_token_is(start, "x") && (!use->field.name || strcasecmp(use->field.name, "x") != 0)))
        return;
    const char *format = value.kind == GC_TOKEN_FILE ? "%s text(%s)"
                         : is_list                   ? "%s (\"%s\", ...)"
                                                     : "%s \"%s\"";
    char form[sizeof use->quoted_form];
    if ((size_t)snprintf(form, sizeof form, format, before.text, gc_show(value.text, value.length).text) <
        sizeof form)
        memcpy(use->quoted_form, form, sizeof form);
}
