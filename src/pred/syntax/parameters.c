#include "pred/syntax/parameters.h"

const gc_parameter *gc_find_parameter(const gc_parser *p, gc_token token) {
    if (token.kind != GC_TOKEN_WORD && token.kind != GC_TOKEN_QUOTED) return NULL;
    const gc_name name = gc_name_in(token);
    for (size_t k = 0; k < p->predicates.parameter_count; k++)
        if (gc_token_is((gc_token){token.kind, name.text, name.length}, p->predicates.parameters[k].name))
            return &p->predicates.parameters[k];
    return NULL;
}

gc_node_id gc_parse_parameter(gc_parser *p, const gc_parameter *parameter) {
    const gc_token token = take(p);
    if (parameter->kind == GC_LIST_PARAMETER)
        return REFUSE(p, token, "this parameter is a list; test it as in 'x in %s'",
                      gc_show(token.text, token.length).text);
    if (parameter->kind == GC_SCALAR_PARAMETER)
        return gc_tree_add_scalar(p->tree, parameter->indexed, parameter->list.type, p->error);
    if (parameter->kind == GC_TABLE_PARAMETER) {
        if (!accept(p, "["))
            return REFUSE(p, token, "this parameter is a table; index it, as in %s[x]",
                          gc_show(token.text, token.length).text);
        const gc_token start = p->token;
        const gc_node_id index = p->parse_expression(p);
        expect(p, "]");
        return placed(p, start,
                      gc_tree_add_gather(p->tree, parameter->indexed, parameter->list.type, index, p->error));
    }
    const gc_constant value = {parameter->value, (double)parameter->value,
                               parameter->kind == GC_INTEGER_PARAMETER, parameter->list.precision};
    return gc_tree_add_variable(p->tree, value, p->error);
}

static bool is_fields_name(const gc_layout *layout, const char *name) {
    size_t item, items;
    if (strcmp(name, "x") == 0 && gc_element_items(layout) == 1) return true;
    return gc_layout_find(layout, name, strlen(name), &item, &items) &&
           strcmp(gc_layout_item(layout, item).name, name) == 0;
}

bool gc_check_parameters(const gc_parser *p) {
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
