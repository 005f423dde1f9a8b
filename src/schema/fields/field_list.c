#include "schema/fields/field_list.h"

#include "base/bits.h"

#include <stdlib.h>

#define BLANKS " \t\r\n"
#define DIGITS "0123456789"

// Numbers that are too large for any field stay apart from "none".
static size_t read_count(const char *digits) {
    return gc_min(strtoull(digits, NULL, 10), SIZE_MAX - 1);
}

// The k of a text that is just "[k]", or SIZE_MAX.
static size_t read_subscript(const char *start, const char *end) {
    const bool is_one = end - start > 2 && *start == '[' &&
                        start + 1 + strspn(start + 1, DIGITS) == end - 1 && end[-1] == ']';
    return is_one ? read_count(start + 1) : SIZE_MAX;
}

static gc_name name_between(const char *start, const char *end) {
    return (gc_name){.text = start, .length = (size_t)(end - start)};
}

static void read_bare(const char *start, const char *end, gc_field_entry *entry) {
    const char *bracket = memrchr(start, '[', (size_t)(end - start));
    entry->subscript = bracket ? read_subscript(bracket, end) : SIZE_MAX;
    entry->whole = name_between(start, end);
    entry->stem = name_between(start, entry->subscript == SIZE_MAX ? end : bracket);
    if (*start == '$' && end - start > 1 && start + 1 + strspn(start + 1, DIGITS) == end)
        entry->column = read_count(start + 1) - 1;
}

// Moves *at to the comma after the entry, or to the list's end. Returns what is wrong, or NULL.
static const char *read_entry(const char **at, gc_field_entry *entry) {
    const char *start = *at + strspn(*at, BLANKS);
    *entry = (gc_field_entry){.column = SIZE_MAX, .is_quoted = *start == '`'};
    const char *closing = entry->is_quoted ? strchr(start + 1, '`') : start;
    if (!closing) return "has a backquote that is never closed";
    const char *end = *at = closing + strcspn(closing, ",");
    while (end > start && strchr(BLANKS, end[-1]))
        end--;
    if (entry->is_quoted) {
        entry->whole = entry->stem = name_between(start + 1, closing);
        entry->subscript = read_subscript(closing + 1, end);
        if (entry->subscript == SIZE_MAX && closing + 1 < end) return "lacks a comma after a backquoted name";
    } else {
        read_bare(start, end, entry);
        if (*start == '$' && end - start == 2 && start[1] == '0') return "has $0, but fields count from $1";
    }
    return entry->whole.length ? NULL : "has an empty entry";
}

bool gc_parse_field_list(const char *text, const char *example, gc_buffer *entries, gc_error *error) {
    for (const char *at = text;; at++) {
        gc_field_entry entry;
        const char *problem = read_entry(&at, &entry);
        if (problem)
            return gc_fail(error, GC_BAD_REQUEST, "the list '%s' %s; write it as in %s",
                           gc_show_string(text).text, problem, example);
        if (!gc_buffer_append(entries, &entry, sizeof entry, error)) return false;
        if (!*at) return true;
    }
}

bool gc_entry_is(const gc_field_entry *entry, const char *word) {
    return !entry->is_quoted && entry->whole.length == strlen(word) &&
           memcmp(entry->whole.text, word, entry->whole.length) == 0;
}
