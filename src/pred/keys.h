// Turns a list into the keys that a lookup finds. As in range.h, rounding, NaN and items that the type can't
// hold are all settled here, once.
#pragma once
#include "base/buffer.h"
#include "pred/constant.h"
#include "pred/program.h"

// A text field's integers from 2^53 up are not told apart by their doubles, so they have tables of their own.
enum { GC_PLAIN_KEYS, GC_HUGE_POSITIVE_KEYS, GC_HUGE_NEGATIVE_KEYS, GC_KEY_KINDS };

typedef struct {
    gc_list list; // read by the reference evaluator alone, once the tree is built
    void *own_items;
    bool has_huge_keys;
    size_t tables[GC_KEY_KINDS]; // the words at which they start
} gc_lookup;

// Values are looked up as the bits of this type.
static inline gc_type gc_key_type(gc_type type) {
    return gc_is_float(type) ? GC_F64 : gc_widened(type);
}

// Appends the tables of the lookup's list, for values of `type`. A huge key is its integer modulo 2^64.
bool gc_keys_build_tables(gc_lookup *lookup, gc_type type, gc_buffer *tables, gc_error *error);
