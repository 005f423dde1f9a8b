// Splits a predicate into tokens.
#pragma once
#include <stdbool.h>
#include <stddef.h>
#include <string.h>

typedef enum {
    GC_TOKEN_END,
    GC_TOKEN_NUMBER,
    GC_TOKEN_WORD,
    GC_TOKEN_QUOTED, // `a name`, with its quotes
    GC_TOKEN_COLUMN, // $3
    GC_TOKEN_STRING, // "text" or 'text', with its quotes; one within is doubled
    GC_TOKEN_FILE,   // @ids.txt or @"a b.txt"
    GC_TOKEN_SYMBOL, // an operator, or any other character
} gc_token_kind;

typedef struct {
    gc_token_kind kind;
    const char *text;
    size_t length;
} gc_token;

gc_token gc_next_token(const char *at);

static inline bool gc_token_is(gc_token token, const char *spelling) {
    return token.length && *token.text == *spelling && token.length == strlen(spelling) &&
           memcmp(token.text, spelling, token.length) == 0;
}
