#include "pred/syntax/advice.h"

#include "base/bits.h"

#include <stdlib.h>

const char *gc_advice_on(gc_token token, const char *otherwise) {
    static const char unclosed[] = "this text has no closing quote; add one, and double any quote within it";
    static const char no_patterns[] =
        "there are no patterns; write contains(name, \"a\"), or startswith or endswith";
    static const struct {
        const char *spelling, *advice;
    } mistakes[] = {
        {"\"", unclosed},
        {"'", unclosed},
        {"@",
         "a list's file follows the @ with no blank, as in @ids.txt or @\"my ids.txt\", with both quotes"},
        {"&", "this acts on bits; join tests with 'and'"},
        {"|", "this acts on bits; join tests with 'or'"},
        {"~", no_patterns},
        {"like", no_patterns},
        {"LIKE", no_patterns},
        {"=>", "write this as '>='"},
        {"=<", "write this as '<='"},
        {"<>", "write this as '!='"},
        {"AND", "write this in lower case, as 'and'"},
        {"OR", "write this in lower case, as 'or'"},
        {"//", "there is no floor division; write floor(x / 2)"},
        {",", "a comma can't stand here; write a number as 1234.5, and join tests with 'and'"},
    };
    for (size_t k = 0; k < GC_LENGTH(mistakes); k++)
        if (gc_token_is(token, mistakes[k].spelling)) return mistakes[k].advice;
    if (token.kind == GC_TOKEN_FILE) return "a list's file stands after 'in', as in 'x in @ids.txt'";
    return otherwise;
}

typedef struct {
    size_t digits;
    long value;
} date_part;

static bool is_day_and_month(date_part day, date_part month) {
    return day.digits <= 2 && month.digits <= 2 && day.value >= 1 && day.value <= 31 && month.value >= 1 &&
           month.value <= 12;
}

// 2048/2/2 is arithmetic, so a date that isn't written in full must be in living memory.
static bool is_date(date_part year, date_part month, date_part day) {
    const bool is_in_full = month.digits == 2 && day.digits == 2;
    return year.digits == 4 && is_day_and_month(day, month) &&
           (is_in_full ? year.value >= 1500 : year.value >= 1900 && year.value <= 2040);
}

bool gc_starts_date(gc_token number) {
    const char separator = number.text[number.length], *at = number.text;
    if (separator != '-' && separator != '/') return false;
    date_part parts[3] = {{0}};
    size_t count = 0;
    do {
        at += count > 0;
        const size_t digits = strspn(at, "0123456789");
        parts[count++] = (date_part){digits, digits ? strtol(at, NULL, 10) : 0};
        at += digits;
    } while (count < GC_LENGTH(parts) && *at == separator);
    if (*at == '.' || (*at | 0x20) == 'e') return false;
    // Only its leading zero tells 2024-01 from a subtraction.
    if (count == 2)
        return parts[1].value < 10 && is_date(parts[0], parts[1], parts[1]) && parts[1].digits == 2;
    return is_date(parts[0], parts[1], parts[2]) || is_date(parts[2], parts[1], parts[0]) ||
           is_date(parts[2], parts[0], parts[1]);
}

static bool is_bare_operand(gc_token token) {
    return token.kind == GC_TOKEN_WORD || token.kind == GC_TOKEN_NUMBER;
}

// The end of the operand that one operator joins to `end` with no blanks, or NULL.
static const char *join_next_part(const char *end) {
    if (!*end || !strchr("-+*/%&|^", *end)) return NULL;
    const gc_token part = gc_next_token(end + 1);
    return part.text == end + 1 && is_bare_operand(part) ? part.text + part.length : NULL;
}

gc_token gc_find_split_name(const char *predicate, const gc_layout *layout) {
    enum { MOST_PARTS = 8 };
    for (gc_token first = gc_next_token(predicate); first.kind != GC_TOKEN_END;
         first = gc_next_token(first.text + first.length)) {
        const char *end = first.text + first.length;
        for (int parts = 1; is_bare_operand(first) && parts < MOST_PARTS && (end = join_next_part(end));
             parts++) {
            size_t item, items;
            first.length = (size_t)(end - first.text);
            if (gc_layout_find(layout, first.text, first.length, &item, &items)) return first;
        }
        first = gc_next_token(first.text);
    }
    return (gc_token){.text = predicate};
}

gc_token gc_find_xor_as_power(const char *predicate) {
    gc_token left = {0};
    for (gc_token token = gc_next_token(predicate), right; token.kind != GC_TOKEN_END;
         left = token, token = right) {
        right = gc_next_token(token.text + token.length);
        if (gc_token_is(token, "^") &&
            (gc_token_is(left, "10") || gc_token_is(left, "2") || gc_token_is(right, "2")))
            return token;
    }
    return (gc_token){.text = predicate};
}
