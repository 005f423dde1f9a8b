// The words that an option may take. The parser, its messages and --help all get them from here.
#pragma once
#include <stddef.h>

typedef struct {
    const char *name;
    int value; // an enum's value, or a format's place in gc_formats
} gc_choice;

typedef struct {
    gc_choice items[16];
    size_t count;   // 0 if the option takes any word
    char text[200]; // "a, b or c"
} gc_choices;

gc_choices gc_choices_for(int option_key);
