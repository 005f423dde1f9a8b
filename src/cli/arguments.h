// Splits the command line into options and operands, whatever they mean.
#pragma once
#include "base/error.h"
#include "cli/option_table.h"

typedef struct {
    int count;
    char **words;
    bool has_only_operands; // from here on
} gc_arguments;

typedef struct {
    const gc_option *option; // NULL for an operand
    const char *value;       // NULL if an option has none
} gc_argument;

// NULL if there is none.
const gc_option *gc_option_with_key(int key);
// False at the end, or on an error.
bool gc_next_argument(gc_arguments *arguments, gc_argument *argument, gc_error *error);
