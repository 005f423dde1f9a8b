// Finds where a chunk of text may end, so that threads can parse chunks apart.
#include "format/text/simd.h"

#include "base/number.h"

#include <string.h>

static const char *find_quote(const gc_dialect *dialect, const char *start, const char *end) {
    return dialect->quote ? memchr(start, dialect->quote, (size_t)(end - start)) : NULL;
}

// A carriage return at the very end may be half of a line end.
static const char *last_line_start(const char *start, const char *end) {
    const char *feed = memrchr(start, '\n', (size_t)(end - start));
    const char *after_feed = feed ? feed + 1 : start;
    const char *lone_return =
        after_feed < end ? memrchr(after_feed, '\r', (size_t)(end - 1 - after_feed)) : NULL;
    return lone_return ? lone_return + 1 : after_feed;
}

// A byte of the first line whose quotes may hide a line end, or NULL.
static const char *find_doubtful_line(const gc_text *text, const char *start, const char *end) {
    const char *quote = find_quote(&text->dialect, start, end);
    return quote && text->kernels
               ? text->kernels->find_irregular_quote(&text->dialect, last_line_start(start, quote + 1), end)
               : quote;
}

// Only a walk from the start can tell which line ends are inside quotes.
static const char *last_row_start(const gc_text *text, const char *start, const char *end) {
    const gc_dialect *dialect = &text->dialect;
    const char *last_line = last_line_start(start, end);
    while (start < last_line) {
        const char *doubtful = find_doubtful_line(text, start, last_line);
        if (!doubtful) break;
        start = last_line_start(start, doubtful + 1);
        const gc_row row = gc_is_comment(dialect, start) ? (gc_row){.next = gc_next_line(start, end)}
                                                         : gc_split_row(dialect, start, end, NULL, 0, NULL);
        if (row.has_open_quote || row.next > last_line) return start;
        start = row.next;
    }
    return last_line;
}

// The end of the last whole number in an unfinished flat line, or `line` if it can't be cut yet.
static const char *last_field_start(const gc_dialect *dialect, const char *line, const char *end,
                                    bool mid_line) {
    // Until a line's first character has come, it may yet be blank or a comment.
    const char *first = line;
    while (!mid_line && (*first == '\t' || dialect->classes[(uint8_t)*first] & GC_BLANK))
        first++;
    if (first == end || (!mid_line && *first == dialect->comment && !gc_is_spreadsheet_error(first)))
        return line;
    if (end[-1] == '\r') return first < end - 1 ? end - 1 : line;

    const char *cut = end;
    if (find_quote(dialect, first, end)) {
        gc_cursor cursor = {.dialect = dialect, .at = line, .end = end};
        cut = line;
        for (gc_cell cell; gc_next_cell(&cursor, &cell) && !cursor.is_done;)
            cut = cursor.at;
    }
    while (cut > first && !(dialect->classes[(uint8_t)cut[-1]] & GC_ENDS_FIELD))
        cut--;
    // A field that is already too long for a number is handed over now, so that parsing refuses it.
    if (!find_quote(dialect, cut, end) && gc_trimmed(dialect, cut, end).length > GC_MAX_NUMBER) return end;
    return cut > first ? cut : line;
}

size_t gc_text_cut(const gc_text *text, const char *start, const char *end, bool *mid_line) {
    if (!text->dialect.is_flat) return (size_t)(last_row_start(text, start, end) - start);
    const char *line = last_line_start(start, end);
    *mid_line &= line == start;
    const char *cut = last_field_start(&text->dialect, line, end, *mid_line);
    *mid_line |= cut > line;
    return (size_t)(cut - start);
}

bool gc_text_ends_in_gap(const gc_text *text, const char *start, const char *end, bool otherwise) {
    for (const char *line; end > start; end = line) {
        line = end - 1 - (end - start > 1 && end[-1] == '\n' && end[-2] == '\r');
        while (line > start && !gc_is_line_end(line[-1]))
            line--;
        if (!gc_is_comment(&text->dialect, line)) return gc_is_blank_line(line);
    }
    return otherwise;
}
