// random() and random(SEED).
#pragma once
#include "pred/syntax/parsing.h"

// After the opening bracket.
gc_node_id gc_parse_random(gc_parser *p, gc_token name);
