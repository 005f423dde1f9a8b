#include "pred/syntax/lists.h"

#include "pred/syntax/names.h"
#include "pred/syntax/parameters.h"

// Up to this many constants, a range test for each is faster than a lookup.
enum { MOST_TESTED_ITEMS = 16 };

const gc_list_file *gc_find_list_file(const gc_parser *p, gc_token token) {
    for (size_t k = 0; token.kind == GC_TOKEN_FILE && k < p->predicates.list_file_count; k++)
        if (gc_list_file_is(&p->predicates.list_files[k], token)) return &p->predicates.list_files[k];
    return NULL;
}

const gc_list_file *gc_parse_list_file(gc_parser *p) {
    const gc_token token = take(p);
    const gc_list_file *file = gc_find_list_file(p, token);
    if (token.kind != GC_TOKEN_FILE)
        REFUSE(p, token, "%s", gc_advice_on(token, "expected a list's file here, as in text(@ids.txt)"));
    else if (!file)
        REFUSE(p, token, "only the command reads a list from a file; give it as a parameter");
    else if (file->error.code == GC_IO_FAILED && *file->path == '~')
        REFUSE(p, token, "no shell expands a ~ within a predicate; write the list's path in full");
    else if (file->error.code != GC_OK)
        placed(p, token, gc_error_pass_on(p->error, &file->error));
    return failed(p) ? NULL : file;
}

static void check_all_numbers(gc_parser *p, gc_token at, const gc_list_file *file) {
    const gc_shown name = gc_show(at.text, at.length);
    const gc_list_line *row = &file->first_row, *text = &file->first_text, *number = &file->first_number;
    if (row->line)
        REFUSE(p, at,
               "line %zu of this list, '%s', looks like several values; give one a line, with a full stop as "
               "the decimal mark, or write text(%s) to take each line as it is",
               row->line, row->value.text, name.text);
    else if (text->line && number->line)
        REFUSE(p, at,
               "this list mixes numbers ('%s' on line %zu) with text ('%s' on line %zu); remove any header "
               "or missing value, or write text(%s) to compare all as text",
               number->value.text, number->line, text->value.text, text->line, name.text);
    else if (text->line)
        REFUSE(p, at, "this list holds text, such as '%s'; put a field's name alone before 'in'",
               text->value.text);
    else if (file->first_id.line && p->layout && p->predicates.can_test_text)
        REFUSE(p, at,
               "line %zu of this list, '%s', looks like an ID, which as a number would match others; write "
               "text(%s) to compare all as text",
               file->first_id.line, file->first_id.value.text, name.text);
}

static gc_node_id build_lookup(gc_parser *p, gc_token at, gc_node_id value, gc_list list, bool must_copy) {
    return p->layout ? placed(p, at, gc_tree_add_lookup(p->tree, value, list, must_copy, p->error)) : 0;
}

bool gc_accept_named_list(gc_parser *p, gc_node_id value, gc_node_id *test) {
    const gc_token at = p->token;
    if (at.kind == GC_TOKEN_FILE) {
        const gc_list_file *file = gc_parse_list_file(p);
        if (file) check_all_numbers(p, at, file);
        *test = file ? build_lookup(p, at, value, file->numbers, false) : 0;
        return true;
    }
    const gc_parameter *parameter = gc_find_parameter(p, at);
    if (!parameter) return false;
    *test = parameter->kind == GC_LIST_PARAMETER
                ? build_lookup(p, take(p), value, parameter->list, false)
                : REFUSE(p, at, "this parameter is %s",
                         parameter->kind == GC_TABLE_PARAMETER
                             ? "a table, which is indexed; give the list another name"
                             : "one number, not a list; test it with '=='");
    return true;
}

gc_node_id gc_build_any_equal(gc_parser *p, gc_token at, gc_node_id value, const gc_buffer *items) {
    const gc_node_id *ids = GC_ITEMS(*items, const gc_node_id);
    gc_buffer constants = {0};
    for (size_t k = 0; k < GC_COUNT(*items, gc_node_id); k++) {
        const gc_constant constant = gc_constant_in(gc_node_at(p->tree, ids[k]));
        if (gc_node_at(p->tree, ids[k])->op == GC_CONSTANT)
            gc_buffer_append(&constants, &constant, sizeof constant, p->error);
    }
    const gc_list list = {GC_NUMBER, constants.data, .count = GC_COUNT(constants, gc_constant)};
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
