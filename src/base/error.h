// Errors are values: only the command-line layer prints them.
#pragma once
#include <stdbool.h>
#include <stddef.h>

// These are the program's exit statuses too.
typedef enum { GC_OK = 0, GC_FAILED = 1, GC_MISUSED = 2 } gc_status;

typedef struct {
    gc_status status;
    char message[2048];
} gc_error;

// Keeps the first error: later ones are its consequences.
void gc_set_error(gc_error *error, gc_status status, const char *format, ...)
    __attribute__((format(printf, 3, 4)));
void gc_extend_error(gc_error *error, const char *format, ...) __attribute__((format(printf, 2, 3)));

// Bad data or a failing system, and a wrong request. Both are false, for `return gc_fail(...)`.
#define gc_fail(error, ...) (gc_set_error(error, GC_FAILED, __VA_ARGS__), false)
#define gc_misuse(error, ...) (gc_set_error(error, GC_MISUSED, __VA_ARGS__), false)

// A user's text made safe for a message: control bytes escaped, and cut short.
typedef struct {
    char text[256];
} gc_shown;

gc_shown gc_show(const char *text, size_t length);
gc_shown gc_show_string(const char *text);

// The length of the UTF-8 character at the start of text, or 0 if there is none.
size_t gc_utf8_length(const char *text, size_t available);
