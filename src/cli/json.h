// Users' text as JSON strings.
#pragma once
#include <stdio.h>

// JSON must be UTF-8, so a byte that isn't becomes the replacement character.
void gc_print_json_text(FILE *out, const char *text, size_t length);
// Prints `before` as it is, and then the string; NULL gives null.
void gc_print_json_string(FILE *out, const char *before, const char *text);
