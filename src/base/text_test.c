#include "base/text_test.h"

#include "base/bits.h"
#include "base/dates.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

unsigned gc_encoding_of(gc_string text) {
    uint8_t bits = 0;
    for (size_t at = 0; at < text.length; at++)
        bits |= (uint8_t)text.text[at];
    if (bits < 0x80) return GC_ASCII;
    for (size_t at = 0, length; at < text.length; at += length)
        if (!(length = gc_utf8_length(text.text + at, text.length - at))) return GC_NOT_UTF8;
    return GC_UTF8;
}

gc_text_test *gc_text_test_create(gc_text_relation relation, gc_error *error) {
    gc_text_test *test = gc_allocate(1, sizeof *test, error);
    if (test) *test = (gc_text_test){.relation = relation, .set = &test->own_set};
    return test;
}

void gc_text_test_free(gc_text_test *test) {
    if (!test) return;
    gc_buffer_release(&test->pattern);
    gc_string_set_release(&test->own_set);
    free(test);
}

// Most patterns fit in a word, and are then compared with no call and no branch.
GC_INLINE bool starts_with(gc_string string, gc_string pattern) {
    const bool is_long_enough = string.length >= pattern.length;
    if (pattern.length > sizeof(uint64_t))
        return is_long_enough && memcmp(string.text, pattern.text, pattern.length) == 0;
    uint64_t ours, theirs;
    memcpy(&ours, string.text, sizeof ours);
    memcpy(&theirs, pattern.text, sizeof theirs);
    return is_long_enough & !((ours ^ theirs) & gc_low_bits(8 * pattern.length));
}

static gc_string last_bytes(gc_string string, size_t most) {
    const size_t length = gc_min(string.length, most);
    return (gc_string){string.text + string.length - length, length};
}

static int order(gc_string string, gc_string pattern) {
    const int by_bytes = memcmp(string.text, pattern.text, gc_min(string.length, pattern.length));
    return by_bytes ? by_bytes : (string.length > pattern.length) - (string.length < pattern.length);
}

#define FOR_EACH(expression)                                                                                 \
    for (size_t k = 0; k < count; k++) {                                                                     \
        const gc_string string = strings[k];                                                                 \
        passed[k] = (expression);                                                                            \
    }                                                                                                        \
    break

static gc_string pattern_of(const gc_text_test *test) {
    return (gc_string){(const char *)test->pattern.data, test->pattern.size};
}

static void compare(const gc_text_test *test, gc_string pattern, const gc_string *strings, size_t count,
                    uint8_t *passed) {
    switch (test->relation) {
    case GC_TEXT_EQUAL_FIELD:
    case GC_TEXT_EQUAL: FOR_EACH((string.length == pattern.length) & starts_with(string, pattern));
    case GC_TEXT_LESS: FOR_EACH(order(string, pattern) < 0);
    case GC_TEXT_LESS_EQUAL: FOR_EACH(order(string, pattern) <= 0);
    case GC_TEXT_GREATER: FOR_EACH(order(string, pattern) > 0);
    case GC_TEXT_GREATER_EQUAL: FOR_EACH(order(string, pattern) >= 0);
    case GC_TEXT_CONTAINS: FOR_EACH(memmem(string.text, string.length, pattern.text, pattern.length) != NULL);
    case GC_TEXT_STARTS_WITH: FOR_EACH(starts_with(string, pattern));
    case GC_TEXT_ENDS_WITH: FOR_EACH(starts_with(last_bytes(string, pattern.length), pattern));
    case GC_TEXT_IN_SET: gc_string_set_find(test->set, strings, count, passed); break;
    }
}

static uint64_t word_at(const char *text) {
    uint64_t word;
    memcpy(&word, text, sizeof word);
    return word;
}

enum { LONGEST_DATE = 64 };

// Eight bytes of a pattern that is a date.
typedef struct {
    uint64_t within;  // ones in the bytes that it has
    uint64_t key;     // those, first byte highest
    uint64_t zeroed;  // those, with 0 for each digit
    uint64_t padding; // that carries into the top bit of a byte which strays too far from that
} date_word;

static date_word date_word_at(gc_string pattern, size_t at) {
    const size_t length = gc_min(pattern.length - at, sizeof(uint64_t));
    date_word word = {.within = gc_low_bits(8 * length)};
    word.key = __builtin_bswap64(word_at(pattern.text + at) & word.within);
    for (size_t k = 0; k < length; k++) {
        const uint8_t byte = (uint8_t)pattern.text[at + k];
        word.zeroed |= (uint64_t)(isdigit(byte) ? '0' : byte) << 8 * k;
        word.padding |= (uint64_t)(0x80 - (isdigit(byte) ? 10 : 1)) << 8 * k;
    }
    return word;
}

// For the usual date: one that differs from the pattern only in its digits, and goes on with no more.
GC_INLINE uint8_t order_date(gc_string date, size_t length, const date_word *words, size_t word_count,
                             unsigned passing_orders) {
    if (date.length < length || (date.length > length && (uint8_t)(date.text[length] - '0') < 10))
        return GC_IN_DOUBT;
    uint64_t unlike = 0;
    bool is_less = false, is_greater = date.length > length;
    for (size_t k = word_count; k-- > 0;) {
        const uint64_t ours = word_at(date.text + k * sizeof ours) & words[k].within,
                       key = __builtin_bswap64(ours);
        const uint64_t distances = ours ^ words[k].zeroed;
        unlike |= distances | (distances + words[k].padding);
        is_less = (key < words[k].key) | ((key == words[k].key) & is_less);
        is_greater = (key > words[k].key) | ((key == words[k].key) & is_greater);
    }
    return unlike & UINT64_MAX / 255 * 0x80 ? GC_IN_DOUBT : passing_orders >> (1 + is_greater - is_less) & 1;
}

static void order_dates(gc_text_relation relation, gc_string pattern, const gc_string *strings, size_t count,
                        uint8_t *passed) {
    // A bit each for less, equal and greater.
    static const unsigned passing_orders[] = {
        [GC_TEXT_LESS] = 1, [GC_TEXT_LESS_EQUAL] = 3, [GC_TEXT_GREATER] = 4, [GC_TEXT_GREATER_EQUAL] = 6};
    date_word words[LONGEST_DATE / sizeof(uint64_t)];
    const size_t word_count = gc_divide_up(pattern.length, sizeof(uint64_t));
    for (size_t k = 0; k < word_count; k++)
        words[k] = date_word_at(pattern, k * sizeof(uint64_t));
    for (size_t k = 0; k < count; k++)
        passed[k] = order_date(strings[k], pattern.length, words, word_count, passing_orders[relation]);
}

bool gc_text_test_run(const gc_text_test *test, const gc_string *strings, size_t count, uint8_t *passed) {
    const gc_string pattern = pattern_of(test);
    if (!test->orders_dates)
        compare(test, pattern, strings, count, passed);
    else if (pattern.length <= LONGEST_DATE && gc_date_without_zone(pattern).length == pattern.length)
        order_dates(test->relation, pattern, strings, count, passed);
    else
        memset(passed, GC_IN_DOUBT, count);
    for (size_t k = 0; test->encodings && k < count; k++)
        if (gc_encoding_of(strings[k]) & ~test->encodings) passed[k] = GC_IN_DOUBT;
    return !(test->orders_dates || test->encodings) || !memchr(passed, GC_IN_DOUBT, count);
}

// If the pattern has a zone, the date must have the same, and both then lose it.
static bool match_dates(gc_string *date, gc_string *pattern) {
    const gc_string local = gc_date_without_zone(*pattern),
                    zone = last_bytes(*pattern, pattern->length - local.length);
    if (zone.length) {
        const size_t length = gc_date_without_zone(*date).length;
        if (order(last_bytes(*date, date->length - length), zone) != 0) return false;
        date->length = length;
        *pattern = local;
    }
    return date->length && gc_dates_are_alike(*date, *pattern);
}

bool gc_text_test_settle(const gc_text_test *test, gc_string string, uint8_t *passed, gc_error *error) {
    gc_string pattern = pattern_of(test), field = string;
    if (test->encodings && gc_encoding_of(string) & ~test->encodings)
        return gc_fail(error, GC_BAD_DATA,
                       "'%s' is %sUTF-8, but what it is compared with is%s; convert %s, as with 'iconv -f "
                       "latin1 -t UTF-8'",
                       gc_show(string.text, string.length).text, test->encodings == GC_UTF8 ? "not " : "",
                       test->encodings == GC_UTF8 ? "" : " not",
                       test->encodings == GC_UTF8 ? "the file" : "that");
    if (test->orders_dates && !match_dates(&field, &pattern))
        return gc_fail(error, GC_BAD_DATA,
                       "'%s' is not spelled like '%s', so they can't be ordered; give both the same digits, "
                       "punctuation and zone, or mark it as missing",
                       gc_show(string.text, string.length).text,
                       gc_show((const char *)test->pattern.data, test->pattern.size).text);
    compare(test, pattern, &field, 1, passed);
    return true;
}
