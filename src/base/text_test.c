#include "base/text_test.h"

#include "base/bits.h"

#include <stdlib.h>
#include <string.h>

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

void gc_text_test_run(const gc_text_test *test, const gc_string *strings, size_t count, uint8_t *passed) {
    const gc_string pattern = {(const char *)test->pattern.data, test->pattern.size};
    switch (test->relation) {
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
