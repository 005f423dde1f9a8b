// Errors are values: a code for programs, a message for people, and a hint for the command line.
#pragma once
#include "base/hint.h"
#include "base/show.h"

#include <stdbool.h>
#include <stddef.h>

typedef enum {
    GC_OK,
    GC_BAD_REQUEST,   // settings that are wrong, or don't suit the input
    GC_BAD_TYPE,      // the text of a type or record layout
    GC_BAD_PREDICATE, // its syntax, names or types
    GC_BAD_DATA,
    GC_IO_FAILED,
    GC_NO_MEMORY,
    GC_UNAVAILABLE, // the kernel can't run in this build or on this machine
    GC_KERNEL_FAILED,
} gc_code;

typedef struct {
    gc_code code;
    gc_hint hint;
    char hint_value[32]; // the number or name that some hints need
    char message[1800];  // the place and the cause, and a remedy if it needs no option
    char excerpt[256];   // for a predicate: the text round the place, and a line with a caret
} gc_error;

// Keeps the first error: later ones are its consequences.
void gc_error_set(gc_error *error, gc_code code, gc_hint hint, const char *format, ...)
    __attribute__((format(printf, 4, 5)));
// Both pass on `cause`, the second with the formatted text before its message. Both return false.
bool gc_error_pass_on(gc_error *error, const gc_error *cause);
bool gc_error_wrap(gc_error *error, const gc_error *cause, const char *format, ...)
    __attribute__((format(printf, 3, 4)));
// Gives the error an excerpt: the text round the place, with a caret under it.
void gc_error_point_at(gc_error *error, const char *predicate, const char *place);

// These are false, for `return gc_fail(...)`.
#define gc_fail(error, code, ...) (gc_error_set(error, code, GC_NO_HINT, __VA_ARGS__), false)
#define gc_fail_with_hint(error, code, hint, ...) (gc_error_set(error, code, hint, __VA_ARGS__), false)
