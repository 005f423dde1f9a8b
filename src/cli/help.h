// --help and --version.
#pragma once
#include <stdio.h>

void gc_print_help(FILE *out);
void gc_print_version(FILE *out);
