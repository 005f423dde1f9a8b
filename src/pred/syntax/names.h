// What a name in a predicate means: a field, a parameter or a word of the language.
#pragma once
#include "pred/syntax/parsing.h"

#define GC_NESTED_PREV "prev can't stand inside prev, since only one element back is kept; leave one out"

// A word that is no keyword, a name in backquotes, or a $k.
bool gc_is_name(gc_token token);
// Whether it means something even where no field has that name.
bool gc_is_builtin_name(gc_token token);

gc_node_id gc_parse_name(gc_parser *p);
// Takes the name of a field that is tested as text, and gives its item.
size_t gc_parse_text_field(gc_parser *p);
// Takes the name of a complex number, if one and a closing bracket come next, and gives its magnitude.
bool gc_accept_complex(gc_parser *p, gc_node_id *magnitude);
// `x`, spelled or implied: the field of that name, or else the whole element.
gc_node_id gc_build_x(gc_parser *p, gc_token at);
// False, with an error, within prev or a reduction.
bool gc_check_may_use_prev(gc_parser *p, gc_token at);
