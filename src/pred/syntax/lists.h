// The parser's work on lists that takes no parsing of expressions: files, and the choice of a lookup.
#pragma once
#include "pred/syntax/parsing.h"

// NULL unless the token names a file that has been read.
const gc_list_file *gc_find_list_file(const gc_parser *p, gc_token token);
// Takes @FILE. NULL after an error.
const gc_list_file *gc_parse_list_file(gc_parser *p);

// Takes a list of numbers that has a name, as a file or a parameter has, if one comes next.
bool gc_accept_named_list(gc_parser *p, gc_node_id value, gc_node_id *test);
// Whether the value equals any of the items, which are nodes.
gc_node_id gc_build_any_equal(gc_parser *p, gc_token at, gc_node_id value, const gc_buffer *items);
