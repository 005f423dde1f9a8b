#include "formats/text/fields.h"

#include "base/bits.h"

#include <string.h>
#include <strings.h>

gc_dialect gc_make_dialect(char delimiter, char comment, char quote, bool is_flat) {
    gc_dialect dialect = {.delimiter = delimiter, .comment = comment, .quote = quote, .is_flat = is_flat};
    for (const char *blank = is_flat ? " \t[]" : " \t"; *blank; blank++)
        dialect.classes[(uint8_t)*blank] = delimiter == ' ' ? GC_BLANK | GC_ENDS_FIELD : GC_BLANK;
    if (delimiter != ' ') dialect.classes[(uint8_t)delimiter] = GC_ENDS_FIELD;
    dialect.classes['\n'] = dialect.classes['\r'] = GC_ENDS_FIELD;
    return dialect;
}

// Returns the closing quote, or where the search for it ended.
static const char *find_closing_quote(gc_cursor *cursor, const char *at) {
    for (const char quote = cursor->dialect->quote;; at++) {
        if (*at == quote && at[1] != quote) return at;
        if (*at == quote) {
            at++;
        } else if (gc_is_line_end(*at)) {
            cursor->has_open_quote = at >= cursor->end || cursor->dialect->is_flat;
            if (cursor->has_open_quote) return at;
            cursor->has_quoted_break = true;
        }
    }
}

static bool has_line_end(const char *start, const char *end) {
    return memchr(start, '\n', (size_t)(end - start)) || memchr(start, '\r', (size_t)(end - start));
}

bool gc_next_cell(gc_cursor *cursor, gc_cell *cell) {
    const gc_dialect *dialect = cursor->dialect;
    if (cursor->is_done) return false;
    const char *start = gc_skip_blanks(dialect, cursor->at);
    const char *closing = gc_is_quote(dialect, *start) ? find_closing_quote(cursor, start + 1) : NULL;
    const char *at = closing ? closing : start;
    while (!(dialect->classes[(uint8_t)*at] & GC_ENDS_FIELD))
        at++;
    cursor->is_done = gc_is_line_end(*at);
    cursor->at = cursor->is_done ? at : at + 1;

    cursor->has_escaped_quote |= closing && closing[-1] == '\\' && at > closing + 1;
    *cell = gc_trimmed(dialect, start, at);
    if (closing && closing + 1 == start + cell->length) {
        *cell = gc_trimmed(dialect, start + 1, closing);
        cell->is_quoted = true;
    } else if (closing && has_line_end(start, closing)) {
        cursor->has_stray_quote = true;
    }
    return at > start || dialect->delimiter != ' ';
}

gc_row gc_split_row(const gc_dialect *dialect, const char *start, const char *end, const size_t *columns,
                    size_t column_count, gc_cell *cells) {
    gc_cursor cursor = {.dialect = dialect, .at = start, .end = end};
    gc_row row = {0};
    size_t picked = 0;
    for (gc_cell cell; gc_next_cell(&cursor, &cell); row.fields++) {
        while (picked < column_count && columns[picked] == row.fields)
            cells[picked++] = cell;
        if (cell.length) row.filled = row.fields + 1;
    }
    while (picked < column_count)
        cells[picked++] = (gc_cell){cursor.at, 0, false};
    row.next = gc_past_line_end(cursor.at, end);
    row.has_open_quote = cursor.has_open_quote;
    row.has_quoted_break = cursor.has_quoted_break;
    row.has_stray_quote = cursor.has_stray_quote;
    row.has_escaped_quote = cursor.has_escaped_quote;
    return row;
}

const char *gc_next_line(const char *at, const char *end) {
    while (!gc_is_line_end(*at))
        at++;
    return gc_past_line_end(at, end);
}

uint64_t gc_count_lines(const char *start, const char *end) {
    if (start == end) return 0;
    // Counting into a byte, in stretches that can't overflow it, lets the compiler use whole vectors.
    enum { STRETCH = 224 };
    uint64_t lines = gc_is_line_end(end[-1]);
    const bool has_returns = memchr(start, '\r', (size_t)(end - start)) != NULL;
    for (size_t left = (size_t)(end - start) - 1, size; left > 0; left -= size, start += size) {
        uint8_t found = 0;
        size = gc_min(left, STRETCH);
        for (size_t k = 0; k < size; k++)
            found = (uint8_t)(found + (start[k] == '\n'));
        for (size_t k = 0; has_returns && k < size; k++)
            found = (uint8_t)(found + ((start[k] == '\r') & (start[k + 1] != '\n')));
        lines += found;
    }
    return lines;
}

bool gc_is_blank_line(const char *start) {
    while (*start == ' ' || *start == '\t')
        start++;
    return gc_is_line_end(*start);
}

// Spreadsheets add errors and translate them, but keep their shape: a field of capitals, and '!' or '?'.
static bool has_error_shape(const char *start) {
    const char *end = start + 1;
    while ((*end >= 'A' && *end <= 'Z') || *end == '/' || *end == '0')
        end++;
    const bool is_not_available =
        (end - start == 3 && memcmp(start, "#NV", 3) == 0) || (end - start == 4 && start[2] == '/');
    const bool has_mark = end - start > 3 && (*end == '!' || *end == '?');
    return (is_not_available || has_mark) && strchr("\t;,\r\n", end[has_mark]);
}

bool gc_is_spreadsheet_error(const char *start) {
    static const char *const errors[] = {"#N/A", "#DIV/0!", "#VALUE!", "#REF!", "#NAME?", "#NUM!", "#NULL!"};
    if (*start != '#') return false;
    for (size_t k = 0; k < GC_LENGTH(errors); k++)
        if (strncasecmp(start, errors[k], strlen(errors[k])) == 0) return true;
    return has_error_shape(start);
}

bool gc_is_comment(const gc_dialect *dialect, const char *start) {
    start = gc_skip_blanks(dialect, start);
    return dialect->comment && *start == dialect->comment && !gc_is_spreadsheet_error(start);
}

char gc_declared_separator(const char *line, char quote) {
    const char *at = line;
    const bool is_quoted = *at == '"';
    at += is_quoted;
    if (strncasecmp(at, "sep=", strlen("sep=")) != 0) return '\0';
    at += strlen("sep=");
    const bool is_usable = !gc_is_line_end(*at) && !(*at & 0x80) && *at != quote;
    return (char)(is_usable && (!is_quoted || at[1] == '"') && gc_is_line_end(at[1 + is_quoted]) ? *at
                                                                                                 : '\0');
}
