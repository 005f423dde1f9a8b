// The names that a caller gives to values, lists and indexed arrays.
#pragma once
#include "pred/syntax/parsing.h"

const gc_parameter *gc_find_parameter(const gc_parser *p, gc_token token);
// No two may share a name, nor may one have a field's.
bool gc_check_parameters(const gc_parser *p);
gc_node_id gc_parse_parameter(gc_parser *p, const gc_parameter *parameter);
