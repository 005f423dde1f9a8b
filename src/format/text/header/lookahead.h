// The first lines of a text, read ahead while its dialect is still unknown. They are held by their place in
// the input, since looking further ahead moves the bytes.
#pragma once
#include "format/text/text.h"

#include <inttypes.h>

typedef struct {
    uint64_t start, fields_start, next;
    gc_row row;
    bool exists, is_comment;
    char delimiter; // the one that this line would fix
} gc_line;

typedef struct {
    gc_text *text;
    gc_reader *reader;
    const gc_mentions *mentions;
    bool *is_found;      // scratch: a flag for each of the mentioned names
    size_t needed_names; // how many of them only a header can explain
    bool may_be_flat;
    size_t name_count; // how many names the user gives to the columns
    gc_error *error;
} gc_lookahead;

// The line at this place, split by `delimiter`, or by its own if that is '\0'. If it `is_first` and is surely
// flat numbers, it may be unfinished.
bool gc_lookahead_line(gc_lookahead *h, uint64_t place, char delimiter, bool is_first, gc_line *l);
bool gc_line_is_blank(const gc_lookahead *h, const gc_line *l, bool is_first);
// The next line that is neither blank nor a comment, and the comment just above it.
bool gc_lookahead_row(gc_lookahead *h, uint64_t place, gc_line *row, gc_line *comment);
// The next line that the parser would not pass over, if `model` set the separator and the width.
bool gc_lookahead_row_under(gc_lookahead *h, const gc_line *model, uint64_t place, gc_line *row);
// Likewise under a header, whose separator this settles: one name means one column, unless the row has a
// name.
bool gc_lookahead_first_row(gc_lookahead *h, gc_line *header, uint64_t place, gc_line *row);
void gc_line_split(const gc_lookahead *h, gc_line *l, char delimiter);
void gc_lookahead_consume_to(gc_lookahead *h, uint64_t place);

gc_dialect gc_lookahead_dialect(const gc_lookahead *h, char delimiter, bool is_flat);
uint64_t gc_line_number(const gc_lookahead *h, const gc_line *l);
gc_shown gc_line_show(const gc_lookahead *h, const gc_line *l);

#define GC_FAIL_AT(h, l, code, format, ...)                                                                  \
    gc_fail((h)->error, code, "%s:%" PRIu64 ": " format, gc_reader_name((h)->reader), gc_line_number(h, l),  \
            __VA_ARGS__)

static inline const char *gc_lookahead_at(const gc_lookahead *h, uint64_t place) {
    return gc_reader_ahead(h->reader) + (place - h->reader->position);
}

typedef struct {
    gc_dialect dialect;
    gc_cursor cursor;
    gc_cell cell;
    size_t column;
} gc_cell_iterator;

bool gc_first_cell(const gc_lookahead *h, const gc_line *l, gc_cell_iterator *w);

#define GC_FOR_EACH_CELL(h, l, w)                                                                            \
    for (bool more = gc_first_cell(h, l, &(w)); more;                                                        \
         more = gc_next_cell(&(w).cursor, &(w).cell), (w).column++)
