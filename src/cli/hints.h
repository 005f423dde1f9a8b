// An error as the command shows it.
#pragma once
#include "base/error.h"

#include <stdio.h>

void gc_print_error(FILE *out, const gc_error *error);
int gc_exit_status(const gc_error *error);
