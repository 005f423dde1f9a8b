#include "pred/syntax/lexer.h"

#include "base/bits.h"

#include <string.h>

static bool is_digit(char c) {
    return c >= '0' && c <= '9';
}

static bool is_in_word(char c) {
    return is_digit(c) || ((c | 0x20) >= 'a' && (c | 0x20) <= 'z') || c == '_' || c == '.' || (c & 0x80);
}

static size_t word_length(const char *at) {
    size_t length = 0;
    while (is_in_word(at[length]))
        length++;
    return length;
}

// Takes letters too, so that `2x` is one bad number and not a number and a name.
static size_t number_length(const char *at) {
    const size_t length = word_length(at);
    const bool is_hex = length > 1 && (at[1] | 0x20) == 'x';
    const bool has_signed_exponent =
        !is_hex && strchr("eEdD", at[length - 1]) && (at[length] == '+' || at[length] == '-');
    return has_signed_exponent ? length + 1 + word_length(at + length + 1) : length;
}

static bool is_quote(char c) {
    return c == '"' || c == '\'';
}

// 0 if it is never closed.
static size_t string_length(const char *at) {
    const char *closing = strchr(at + 1, *at);
    while (closing && closing[1] == *at)
        closing = strchr(closing + 2, *at);
    return closing ? (size_t)(closing + 1 - at) : 0;
}

static size_t path_length(const char *at) {
    return is_quote(*at) ? string_length(at) : strcspn(at, " \t\r\n)");
}

gc_token gc_next_token(const char *at) {
    static const char *const pairs[] = {"||", "&&", "<=", ">=", "==", "!=", "<<",
                                        ">>", "**", "//", "=>", "=<", "<>"};
    at += strspn(at, " \t\r\n");
    if (*at == '\0') return (gc_token){GC_TOKEN_END, at, 0};
    if (is_digit(at[0]) || (at[0] == '.' && is_digit(at[1])))
        return (gc_token){GC_TOKEN_NUMBER, at, number_length(at)};
    if (is_in_word(*at)) return (gc_token){GC_TOKEN_WORD, at, word_length(at)};
    if (at[0] == '$' && is_digit(at[1]))
        return (gc_token){GC_TOKEN_COLUMN, at, 1 + strspn(at + 1, "0123456789")};
    const char *closing = *at == '`' ? strchr(at + 1, '`') : NULL;
    if (closing) return (gc_token){GC_TOKEN_QUOTED, at, (size_t)(closing + 1 - at)};
    if (is_quote(*at) && string_length(at)) return (gc_token){GC_TOKEN_STRING, at, string_length(at)};
    if (*at == '@' && path_length(at + 1)) return (gc_token){GC_TOKEN_FILE, at, 1 + path_length(at + 1)};
    for (size_t k = 0; k < GC_LENGTH(pairs); k++)
        if (at[0] == pairs[k][0] && at[1] == pairs[k][1]) return (gc_token){GC_TOKEN_SYMBOL, at, 2};
    return (gc_token){GC_TOKEN_SYMBOL, at, 1};
}
