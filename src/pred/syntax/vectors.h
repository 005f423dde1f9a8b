// Vectors: sub-arrays, the whole element, and their slices.
#pragma once
#include "pred/syntax/parsing.h"

// Some items of the element. With `skips_others`, only those that hold numbers count.
typedef struct {
    size_t first, items;
    bool skips_others;
} gc_vector;

// That of $0.
gc_vector gc_whole_element(const gc_parser *p);
size_t gc_vector_item(const gc_parser *p, gc_vector vector, size_t k);
// Takes `[k]` or `[a:b]` if one follows, and narrows the vector. True for a slice.
bool gc_parse_subscript(gc_parser *p, gc_token name, gc_vector *vector);
// Within a reduction.
gc_node_id gc_build_vector(gc_parser *p, gc_token at, gc_vector vector);
