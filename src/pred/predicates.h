// Predicates as users write them, with what they refer to. All of a list must hold.
#pragma once
#include "pred/list_file.h"

enum { GC_MAX_PREDICATE = 64 << 10, GC_MAX_NESTING = 100 };

typedef enum {
    GC_INTEGER_PARAMETER,
    GC_FLOAT_PARAMETER,
    GC_LIST_PARAMETER,
    // Each batch gives these two, as indexed arrays.
    GC_SCALAR_PARAMETER,
    GC_TABLE_PARAMETER,
} gc_parameter_kind;

static inline bool gc_is_indexed(gc_parameter_kind kind) {
    return kind == GC_SCALAR_PARAMETER || kind == GC_TABLE_PARAMETER;
}

// It acts as a constant, with all its digits, written in its place; a list goes after `in`. Its name hides a
// word of the language, as a field's does, but must not be a field's.
//
// Both compiled programs have the same instructions for all values of one kind, but for their constants and
// ranges. The rules for types make one exception. An integer above INT64_MAX, given or computed from
// constants alone, is a u64, and so makes arithmetic with a field unsigned; a negation below INT64_MIN is a
// float, and so is a power that 64 bits don't hold. Comparing with such a value, and `field & value` compared
// with a constant, are not affected.
typedef struct {
    const char *name;
    gc_parameter_kind kind;
    long double value; // holds any i64, u64 or double exactly
    gc_list list;      // its precision is that of a single value too, and its type that of an indexed array
    uint32_t indexed;  // the number of that array
} gc_parameter;

typedef struct {
    const char *const *texts;
    size_t count;
    bool is_implied; // nobody typed them, so an error points at no place in them
    const gc_parameter *parameters;
    size_t parameter_count;
    const gc_list_file *list_files; // read by the caller, if it reads files at all
    size_t list_file_count;
    uint64_t array_number; // within the run, which random() mixes into its seed
    size_t decoded_items;  // so many come first whose reader will convert each that is used
    bool can_test_text;    // the fields come from a table, whose reader will run the text tests
} gc_predicates;
