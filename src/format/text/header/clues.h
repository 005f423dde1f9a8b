// What a line looks like: the evidence for its being a header, a title or a row. Every column counts alike.
#pragma once
#include "format/text/header/lookahead.h"

// What a cell can be. A set of kinds is their sum.
enum {
    GC_EMPTY_CELL = 1,
    GC_MISSING_CELL = 2, // such as NA
    GC_NUMBER_CELL = 4,
    GC_TRUTH_CELL = 8, // true or false
    GC_WORD_CELL = 16, // a letter comes before any digit
    GC_OTHER_CELL = 32,
};

unsigned gc_cell_kind(const gc_lookahead *h, gc_cell cell);
// Of its first cell; 0 if the line doesn't exist.
unsigned gc_line_first_kind(const gc_lookahead *h, const gc_line *l);
// Of its cells, but for the empty ones at its end.
unsigned gc_line_kinds(const gc_lookahead *h, const gc_line *l);

static inline bool gc_line_has_number(const gc_lookahead *h, const gc_line *l) {
    return gc_line_kinds(h, l) & GC_NUMBER_CELL;
}

// The row has one field more than the header, and starts with a name, as R writes it.
bool gc_line_has_row_name(const gc_lookahead *h, const gc_line *header, const gc_line *row);
// Its numbers are two or more consecutive years.
bool gc_line_holds_years(const gc_lookahead *h, const gc_line *l);
// An empty field, and then 0, 1, 2...: a data frame's header, if its columns have no names.
bool gc_line_counts_columns(const gc_lookahead *h, const gc_line *l);
bool gc_line_is_lone_integer(const gc_lookahead *h, const gc_line *l);
// "1,5", "1,234.5" and "1.234,5", or several such with blanks between.
bool gc_commas_may_be_in_numbers(const gc_lookahead *h, const gc_line *l);
