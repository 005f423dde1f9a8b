// Errors are values: a code for programs, and a message for people.
#pragma once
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

// Where the remedy depends on who asked, the message leaves it to them, and the error says what happened.
typedef enum {
    GC_OTHER_CAUSE,
    GC_NEEDS_CPU, // the GPU can't do it
    GC_UNKNOWN_NAME,
    GC_NO_DEFAULT_TEST,
    GC_UNTYPED_TEXT, // its numbers are not known to be integers
    GC_NOT_NUMBERS,
    GC_INDEX_OUT_OF_RANGE,
} gc_cause;

typedef struct {
    gc_code code;
    gc_cause cause;
    char message[2200]; // the place, the fault and the remedy
    char excerpt[256];  // for a predicate: the text round the place, and a line with a caret
} gc_error;

// Keeps the first error: later ones are its consequences.
void gc_error_set_cause(gc_error *error, gc_code code, gc_cause cause, const char *format, ...)
    __attribute__((format(printf, 4, 5)));
#define gc_error_set(error, code, ...) gc_error_set_cause(error, code, GC_OTHER_CAUSE, __VA_ARGS__)
// Both pass on `cause`, the second with the formatted text before its message. Both return false.
bool gc_error_pass_on(gc_error *error, const gc_error *cause);
bool gc_error_wrap(gc_error *error, const gc_error *cause, const char *format, ...)
    __attribute__((format(printf, 3, 4)));
void gc_error_append(gc_error *error, const char *format, ...) __attribute__((format(printf, 2, 3)));
// Gives the error an excerpt: the text round the place, with a caret under it.
void gc_error_point_at(gc_error *error, const char *predicate, const char *place);

// These are false, for `return gc_fail(...)`.
#define gc_fail(error, code, ...) (gc_error_set(error, code, __VA_ARGS__), false)
#define gc_fail_because(error, code, cause, ...) (gc_error_set_cause(error, code, cause, __VA_ARGS__), false)
