// Lines and fields of text. A line feed that is not part of the text must stand at its `end`.
#pragma once
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { GC_BLANK = 1, GC_ENDS_FIELD = 2 };
enum { GC_NO_DELIMITER = '\n' }; // for a single column

typedef struct {
    char delimiter; // ' ' for runs of blanks
    char comment;   // '\0' for none
    char quote;     // likewise
    bool is_flat;   // brackets are blanks, and quotes don't span lines
    uint8_t classes[256];
} gc_dialect;

gc_dialect gc_make_dialect(char delimiter, char comment, char quote, bool is_flat);
// The C of Excel's line "sep=C", which may be quoted. '\0' for any other line.
char gc_declared_separator(const char *line, char quote);

// A field without its blanks and quotes.
typedef struct {
    const char *text;
    size_t length;
    bool is_quoted;
} gc_cell;

typedef struct {
    const gc_dialect *dialect;
    const char *at, *end;
    bool is_done; // `at` is on the row's line end
    bool has_open_quote, has_quoted_break, has_stray_quote, has_escaped_quote;
} gc_cursor;

bool gc_next_cell(gc_cursor *cursor, gc_cell *cell);

typedef struct {
    const char *next; // after its line end
    size_t fields;
    size_t filled; // without the empty ones at its end
    bool has_open_quote, has_quoted_break;
    bool has_stray_quote;   // one that took in a line end, and was closed short of its field's end
    bool has_escaped_quote; // one after a backslash, which closed a field short of its end
} gc_row;

// Also picks out the cells of `columns`, which ascend and may repeat. Those that the row lacks are left
// empty.
gc_row gc_split_row(const gc_dialect *dialect, const char *start, const char *end, const size_t *columns,
                    size_t column_count, gc_cell *cells);

// Whether it has the model's number of fields, not counting empty ones at the end of either.
static inline bool gc_row_fits(const gc_row *row, const gc_row *model) {
    return row->fields >= model->filled && row->filled <= model->fields;
}

static inline bool gc_is_line_end(char c) {
    return c == '\n' || c == '\r';
}

static inline bool gc_is_quote(const gc_dialect *dialect, char c) {
    return c == dialect->quote && c;
}

static inline const char *gc_skip_blanks(const gc_dialect *dialect, const char *at) {
    while (dialect->classes[(uint8_t)*at] & GC_BLANK)
        at++;
    return at;
}

static inline gc_cell gc_trimmed(const gc_dialect *dialect, const char *start, const char *end) {
    while (start < end && dialect->classes[(uint8_t)*start] & GC_BLANK)
        start++;
    while (end > start && dialect->classes[(uint8_t)end[-1]] & GC_BLANK)
        end--;
    return (gc_cell){start, (size_t)(end - start), false};
}

static inline const char *gc_past_line_end(const char *at, const char *end) {
    return at >= end ? end : at + 1 + (*at == '\r' && at + 1 < end && at[1] == '\n');
}

const char *gc_next_line(const char *at, const char *end);
uint64_t gc_count_lines(const char *start, const char *end);
bool gc_is_blank_line(const char *start);
bool gc_is_comment(const gc_dialect *dialect, const char *start);
// Such as #N/A or #DIV/0!
bool gc_is_spreadsheet_error(const char *start);
