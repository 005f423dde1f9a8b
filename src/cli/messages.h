// An error as the command shows it.
#pragma once
#include "base/error.h"

#include <stdio.h>

typedef struct {
    char text[2300];
} gc_sentence;

// The message, with the options that would help.
gc_sentence gc_spell_error(const gc_error *error);
void gc_print_error(FILE *out, const gc_error *error);
int gc_exit_status(const gc_error *error);
