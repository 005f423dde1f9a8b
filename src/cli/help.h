// --help and --version.
#pragma once
#include <stdio.h>

// The most used options, on one screen.
void gc_print_help(FILE *out);
void gc_print_full_help(FILE *out);
void gc_print_version(FILE *out);
