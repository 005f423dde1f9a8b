// The parts of the grammar that test a field as text. Each test becomes a flag that the table's reader
// computes.
#pragma once
#include "pred/syntax/parsing.h"

// Both return false, and take nothing, unless one comes next: a comparison with text or a list of texts, and
// a call of contains, startswith or endswith.
bool gc_accept_text_comparison(gc_parser *p, gc_node_id *test);
bool gc_accept_text_call(gc_parser *p, gc_node_id *test);

// For a numeric test whose left side began at `start`. If it matches a field with a number or a list, tells
// the field's use how the same test of text is spelled.
void gc_note_quoted_form(const gc_parser *p, gc_token start, gc_node_id left);
