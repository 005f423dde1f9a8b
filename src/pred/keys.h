// Turns a list into the keys that a lookup finds. As in range.h, rounding, NaN and items that the type can't
// hold are all settled here, once.
#pragma once
#include "pred/tree.h"

// Values are looked up as the bits of this type.
static inline gc_type gc_key_type(gc_type type) {
    return gc_is_float(type) ? GC_F64 : gc_widened(type);
}

// Appends the tables of the lookup's list, for values of `type`. A huge key is its integer modulo 2^64.
bool gc_keys_build_tables(gc_lookup *lookup, gc_type type, gc_buffer *tables, gc_error *error);
