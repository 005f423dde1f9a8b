// Constants, and lists of them.
#pragma once
#include "base/number.h"

typedef struct {
    long double exact; // as closely as it is known
    double rounded;    // as a double
    bool is_integer;
    uint8_t precision; // the bytes to which it widens a narrower float that it meets, or 0
} gc_constant;

typedef struct gc_key_cache gc_key_cache;

// The items may come in any order, and may repeat.
typedef struct {
    gc_type type; // GC_I64, GC_U64 or GC_F64; GC_NUMBER for items of gc_constant
    const void *items;
    size_t count;
    uint8_t precision;   // of every item
    gc_key_cache *cache; // or NULL, unless many trees will look values up in it
} gc_list;

// The constant that a valid token spells.
gc_constant gc_constant_of(const gc_number *number, const char *text, size_t length);
gc_constant gc_list_item(const gc_list *list, size_t index);

// The type in which it meets a float of this type.
gc_type gc_constant_meets(gc_constant constant, gc_type type);
// Its value in arithmetic of that type.
long double gc_constant_as(gc_constant constant, gc_type type);
// What a value of type `other` is compared with, when it meets this constant.
long double gc_constant_to_compare(gc_constant constant, gc_type other);
// Whether a text field's double could fall on the wrong side of this constant.
bool gc_is_huge_integer(long double constant);
