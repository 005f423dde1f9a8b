// Users' text, made safe for a message.
#pragma once
#include <stdbool.h>
#include <stddef.h>

// Control bytes are escaped, and a long text is cut short.
typedef struct {
    char text[256];
} gc_shown;

gc_shown gc_show(const char *text, size_t length);
gc_shown gc_show_string(const char *text);

// Whether nobody would take this for words: it has a control byte, or is mostly not UTF-8.
bool gc_is_binary(const char *text, size_t length);

// The length of the UTF-8 character at the start of text, or 0 if there is none.
size_t gc_utf8_length(const char *text, size_t available);
