// An error or a warning as the command shows it.
#pragma once
#include "base/error.h"

#include <stdio.h>

void gc_print_error(FILE *out, const gc_error *error);
void gc_print_warning(FILE *out, const char *message, gc_hint hint);
int gc_exit_status(const gc_error *error);
