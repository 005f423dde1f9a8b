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

// The top bit of each byte that is a digit.
static uint64_t digit_marks(uint64_t word) {
    const uint64_t ones = UINT64_MAX / 255, from_zero = word ^ '0' * ones;
    return ~(((from_zero & 0x7F * ones) + (0x80 - 10) * ones) | from_zero) & 0x80 * ones;
}

// Eight bytes at a time, for the usual date: one that differs from the pattern only in its digits, and goes
// on with no more.
GC_INLINE uint8_t order_date(gc_string date, gc_string pattern, unsigned passing_orders) {
    if (date.length < pattern.length ||
        (date.length > pattern.length && isdigit((uint8_t)date.text[pattern.length])))
        return GC_IN_DOUBT;
    uint64_t unlike = 0;
    int sign = 0;
    for (size_t at = 0; at < pattern.length; at += sizeof unlike) {
        const uint64_t within = gc_low_bits(8 * gc_min(pattern.length - at, sizeof within));
        const uint64_t ours = word_at(date.text + at) & within, theirs = word_at(pattern.text + at) & within;
        unlike |= (ours ^ theirs) & ~(((digit_marks(ours) & digit_marks(theirs)) >> 7) * 0xF);
        sign = 2 * sign + (__builtin_bswap64(ours) > __builtin_bswap64(theirs)) -
               (__builtin_bswap64(ours) < __builtin_bswap64(theirs));
    }
    sign = 2 * sign + (date.length > pattern.length);
    return unlike ? GC_IN_DOUBT : passing_orders >> (1 + (sign > 0) - (sign < 0)) & 1;
}

bool gc_text_test_run(const gc_text_test *test, const gc_string *strings, size_t count, uint8_t *passed) {
    // A bit each for less, equal and greater.
    static const unsigned passing_orders[] = {
        [GC_TEXT_LESS] = 1, [GC_TEXT_LESS_EQUAL] = 3, [GC_TEXT_GREATER] = 4, [GC_TEXT_GREATER_EQUAL] = 6};
    enum { LONGEST_DATE = 64 };
    const gc_string pattern = pattern_of(test);
    if (test->orders_dates) {
        const bool is_plain =
            pattern.length <= LONGEST_DATE && gc_date_without_zone(pattern).length == pattern.length;
        for (size_t k = 0; k < count; k++)
            passed[k] =
                is_plain ? order_date(strings[k], pattern, passing_orders[test->relation]) : GC_IN_DOUBT;
    } else {
        compare(test, pattern, strings, count, passed);
    }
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
