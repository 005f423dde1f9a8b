// What a line looks like: the evidence for and against its being a header, a title or data.
#pragma once
#include "format/text/lookahead.h"

bool gc_line_has_number(const gc_lookahead *h, const gc_line *l);
bool gc_line_has_word(const gc_lookahead *h, const gc_line *l);
// Words and numbers with blanks between, such as "Survey of 2024".
bool gc_line_is_sentence(const gc_lookahead *h, const gc_line *l);
// Its fields that are tested as numbers are all words; or, if there are none, all its fields are.
bool gc_line_looks_like_header(const gc_lookahead *h, const gc_line *l);
// An empty field, and then names or 0, 1, 2...: a data frame's header, above its index.
bool gc_line_looks_like_frame_header(const gc_lookahead *h, const gc_line *l);
// Its first field is not empty.
bool gc_line_starts_filled(const gc_lookahead *h, const gc_line *l);
// The row has one field more than the header, and starts with a word or a quoted field, as R writes it.
bool gc_line_has_row_name(const gc_lookahead *h, const gc_line *header, const gc_line *row);
bool gc_line_is_lone_integer(const gc_lookahead *h, const gc_line *l);
// Its numbers are two or more consecutive years.
bool gc_line_holds_years(const gc_lookahead *h, const gc_line *l);
// Counts the predicate's names in the line, and sets their flags in `is_found`. If it has names that must be
// columns, only those are sought.
size_t gc_line_find_names(const gc_lookahead *h, const gc_line *l);
// All the predicate's names that must be columns; or, if there are none, any of those that may be.
bool gc_line_holds_names(const gc_lookahead *h, const gc_line *l);
// Such as "#ff0000,7" above a row of two fields.
bool gc_comment_looks_like_row(const gc_lookahead *h, const gc_line *comment, const gc_line *row);
// "1,5", "1,234.5" and "1.234,5", or several such with blanks between.
bool gc_commas_may_be_in_numbers(const gc_lookahead *h, const gc_line *l);
