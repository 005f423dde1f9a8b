// Numbers as people spell them.
#pragma once
#include "base/types.h"

enum { GC_MAX_NUMBER = 4096, GC_MAX_FORMATTED = 32 };

typedef struct {
    double value;
    bool is_integer;      // spelled as one, and within i64 or u64
    bool is_long_integer; // spelled as one, but beyond them
    bool is_named;        // infinity or NaN as a word, with no digits to round
    long double integer;
} gc_number;

// Reads a whole token, with `point` as its decimal mark.
bool gc_number_parse(const char *text, size_t length, char point, gc_number *number);

static inline long double gc_number_exact(const gc_number *number) {
    return number->is_integer ? number->integer : number->value;
}

// A valid token that is not named, more closely than a double holds it: finite, and zero only if it is.
long double gc_number_precise(const char *text, size_t length, char point);
// The bits of a valid token as `type`; false if it doesn't fit.
bool gc_number_as(gc_type type, const gc_number *number, const char *text, size_t length, char point,
                  uint64_t *bits);

// Writes the shortest digits that read back as the same value, and returns their end.
char *gc_number_format(char *out, gc_type type, uint64_t bits);
