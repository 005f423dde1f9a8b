// Constants, and lists of them.
#pragma once
#include "base/number.h"

typedef struct {
    long double exact; // as closely as it is known
    double rounded;    // as a double
    bool is_integer;
} gc_constant;

// The items may come in any order, and may repeat.
typedef struct {
    gc_type type; // GC_I64, GC_U64 or GC_F64; GC_NUMBER for items of gc_constant
    const void *items;
    size_t count;
} gc_list;

// The constant that a valid token spells.
gc_constant gc_constant_of(const gc_number *number, const char *text, size_t length);
gc_constant gc_list_item(const gc_list *list, size_t index);
