// An error or a warning as the command shows it.
#pragma once
#include "base/error.h"

#include <stdio.h>

typedef struct {
    char text[2300];
} gc_sentence;

// The message, and the words of its hint.
gc_sentence gc_spell_error(const gc_error *error);
void gc_print_error(FILE *out, const gc_error *error);
void gc_print_warning(FILE *out, const char *message, gc_hint hint);
int gc_exit_status(const gc_error *error);
