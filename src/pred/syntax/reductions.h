// any, all, sum, mean, norm, min and max, over the items of a row.
#pragma once
#include "pred/syntax/parsing.h"

// Takes a reduction if one starts here, with its brackets or as a short form.
bool gc_accept_reduction(gc_parser *p, gc_node_id *result);
