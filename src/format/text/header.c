// Unless the user says that there is no header, the first of these rules that applies finds it:
//   1. by_names_above_units  a comment with the predicate's names, a header's length above the rows
//   2. by_names              the line that holds those names, under any titles, or the comment just above it
//   3. by_width              if names are sought and none is known: the first line of words that is as wide
//                            as the first with a number, or else the comment just above that
//   4. by_words              the first line, if the user says so or its tested fields are words. If no $k
//                            must hold numbers, all must be words, and the next line must hold a number
//   5. by_index_column       the first line, if it is ",a,b" or ",0,1" and the next starts with a value
//   6. by_row_names          the first line, if it has words and no number, and the next has a row name too
// Where none does, check_headerless refuses or warns of a first row that might have been meant otherwise.
#include "format/text/header.h"

#include "base/bits.h"
#include "format/text/clues.h"
#include "format/text/names.h"

enum { MAX_TITLES = 100 };

typedef struct {
    gc_lookahead *h;
    gc_top_lines *top;
    gc_line naming_comment;       // the last above the first row to hold the predicate's names
    uint64_t naming_comment_line; // its number, since its bytes may be gone
    bool comments_have_separators;
} search;

// --- Above the first row ---

// Comments may be endless, so they are consumed as they go by, unless they may have to be copied.
static bool find_first_row(search *s, uint64_t place) {
    gc_lookahead *h = s->h;
    gc_line *row = &s->top->first, *comment = &s->top->comment;
    const bool may_consume = !gc_text_keeps_preamble(h->text) && h->text->options.header_lines <= 1;
    for (uint64_t number = gc_line_number(h, &(gc_line){.start = place});; place = row->next, number++) {
        if (!gc_lookahead_line(h, place, '\0', true, row)) return false;
        if (!row->exists || !(row->is_comment || gc_line_is_blank(h, row, true))) return true;
        if (row->is_comment) {
            *comment = *row;
            s->comments_have_separators |= row->delimiter != ' ' && row->row.fields > 1;
            if (gc_line_holds_names(h, row)) {
                s->naming_comment = *row;
                s->naming_comment_line = number;
            }
        }
        if (may_consume) gc_lookahead_consume_to(h, comment->exists ? comment->start : row->next);
    }
}

// --- The rules. Each sets the header if it applies, and returns false only on an error. ---

static bool by_names_above_units(search *s) {
    const uint64_t lines = s->h->text->options.header_lines;
    const gc_line *first = &s->top->first;
    s->top->is_named =
        lines > 1 && s->naming_comment.exists && s->naming_comment.row.fields == first->row.fields &&
        s->naming_comment_line + lines == gc_line_number(s->h, first) && !gc_line_holds_names(s->h, first);
    if (s->top->is_named) s->top->header = s->naming_comment;
    return true;
}

// A lone name with blanks in it, such as "Body Mass", needs a separator that the line doesn't hold.
static gc_line as_one_field(const gc_lookahead *h, const gc_line *l) {
    gc_line whole = *l;
    if (l->exists && l->delimiter == ' ' && l->row.fields > 1 && !h->text->options.delimiter)
        gc_line_split(h, &whole, ';');
    return whole;
}

// Whichever holds the names: the row, the row as one name, or the comment above it.
static gc_line line_with_names(const gc_lookahead *h, const gc_line *row, const gc_line *comment) {
    const gc_line whole = as_one_field(h, row);
    const bool comment_fits = comment->exists && (!row->exists || comment->row.fields == row->row.fields);
    if (gc_line_holds_names(h, row)) return *row;
    if (gc_line_holds_names(h, &whole)) return whole;
    return comment_fits && gc_line_holds_names(h, comment) ? *comment : (gc_line){0};
}

static bool is_likelier_header(const gc_lookahead *h, const gc_line *row, const gc_line *other) {
    if (gc_line_hides_a_name(h, other) && !gc_line_find_names(h, row)) return false;
    if (row->delimiter != other->delimiter) return row->delimiter != ' ';
    const size_t ours = gc_line_find_names(h, row), theirs = gc_line_find_names(h, other);
    return ours != theirs ? ours > theirs : row->row.filled > other->row.filled;
}

// A title's words are fields only if blanks are the separator, so "Survey of 2024" and "Mass by site" are
// both passed over for "site,mass".
static bool by_names(search *s) {
    gc_lookahead *h = s->h;
    if (!h->mentions->names.size) return true;
    gc_line row = s->top->first, comment = s->top->comment, *header = &s->top->header;
    gc_line likeliest = comment.exists && (!row.exists || gc_line_has_number(h, &row)) ? comment : row;
    bool needs_delimiter = false;
    int titles = 0;
    for (; titles <= MAX_TITLES; titles++) {
        const gc_line found = line_with_names(h, &row, &comment);
        if (found.exists && !(needs_delimiter && row.delimiter == ' ')) {
            *header = found;
            if (found.is_comment || found.delimiter != ' ' || !h->needs_names) break;
        }
        const bool is_data = !row.exists || gc_line_has_number(h, &row);
        if (!is_data && is_likelier_header(h, &row, &likeliest)) likeliest = row;
        const bool may_be_title = !h->needs_names
                                      ? !is_data && gc_line_looks_like_header(h, &row)
                                      : !is_data || (!header->exists && gc_line_is_sentence(h, &row));
        if (!may_be_title) break;
        needs_delimiter |= is_data || header->exists;
        if (!gc_lookahead_row(h, row.next, &row, &comment)) return false;
    }
    s->top->is_named = header->exists;
    return header->exists || !h->needs_names || gc_line_refuse_names(h, &likeliest, titles > MAX_TITLES);
}

static bool could_name(const gc_lookahead *h, const gc_line *l, const gc_line *row) {
    return l->exists && row->row.fields > 1 && l->row.fields == row->row.fields &&
           gc_line_looks_like_header(h, l);
}

static bool by_width(search *s) {
    gc_lookahead *h = s->h;
    if (!h->text->options.seeks_names || h->text->options.header != GC_HEADER_GUESS) return true;
    gc_line above[MAX_TITLES + 1], row = s->top->first, comment = s->top->comment;
    size_t count = 0;
    while (row.exists && !gc_line_has_number(h, &row) && count < GC_LENGTH(above)) {
        above[count++] = row;
        if (!gc_lookahead_row(h, row.next, &row, &comment)) return false;
    }
    if (!row.exists || !gc_line_has_number(h, &row)) return true;
    size_t k = 0;
    while (k < count && !could_name(h, &above[k], &row))
        k++;
    if (k < count || could_name(h, &comment, &row)) s->top->header = k < count ? above[k] : comment;
    return true;
}

// Columns are given by number, and any of them may hold words in every row.
static bool has_only_text_columns(const gc_lookahead *h) {
    return h->mentions->columns.size && !h->mentions->number_columns.size;
}

static bool by_words(search *s) {
    gc_lookahead *h = s->h;
    const gc_line *first = &s->top->first, *comment = &s->top->comment;
    const bool is_told = h->text->options.header == GC_HEADER_YES;
    if (!first->exists || !(is_told || gc_line_looks_like_header(h, first))) return true;
    if (!h->text->options.has_comment && comment->row.fields == first->row.fields &&
        !gc_line_has_word(h, first) && gc_line_looks_like_header(h, comment))
        return GC_FAIL_AT(h, comment, GC_BAD_DATA,
                          "the header could be '%s' or the line below; for this one use its names or leave "
                          "out --header, and for that add --comment '#'",
                          gc_line_show(h, comment).text);
    gc_line second, unused;
    if (!gc_lookahead_row(h, first->next, &second, &unused)) return false;
    if (!is_told && has_only_text_columns(h) && !gc_line_has_number(h, &second)) return true;
    if (!second.exists && !is_told)
        return GC_FAIL_AT(h, first, GC_BAD_DATA,
                          "'%s' is not a number; if it is the header of an empty table, add --header",
                          gc_line_show(h, first).text);
    s->top->header = second.exists && second.row.fields == 1 ? as_one_field(h, first) : *first;
    return true;
}

static bool by_index_column(search *s) {
    const gc_line *first = &s->top->first;
    if (!gc_line_looks_like_frame_header(s->h, first)) return true;
    gc_line second;
    if (!gc_lookahead_row_under(s->h, first, first->next, &second)) return false;
    if (gc_line_starts_filled(s->h, &second)) s->top->header = *first;
    return true;
}

// This matters when the last column is tested, for which such a header has no field.
static bool by_row_names(search *s) {
    const gc_line *first = &s->top->first;
    if (gc_mentions_width(s->h->mentions) <= first->row.fields || gc_line_has_number(s->h, first) ||
        !gc_line_has_word(s->h, first))
        return true;
    gc_line second;
    if (!gc_lookahead_row_under(s->h, first, first->next, &second)) return false;
    if (gc_line_has_row_name(s->h, first, &second)) s->top->header = *first;
    return true;
}

// --- With no header ---

static bool check_commas(gc_lookahead *h, const gc_line *first) {
    if (h->text->options.delimiter || first->delimiter != ',' || gc_mentions_width(h->mentions) > 1 ||
        h->name_count > 1 ||

        !gc_commas_may_be_in_numbers(h, first))
        return true;
    gc_line second, unused;
    return gc_lookahead_row(h, first->next, &second, &unused) &&
           (!second.exists ||
            GC_FAIL_AT(h, first, GC_BAD_DATA,
                       "'%s' could be one number or several; add --delimiter , if commas separate numbers, "
                       "or --decimal-comma (thousands separators must be removed first)",
                       gc_line_show(h, first).text));
}

static void warn_of_first_row(const gc_lookahead *h, const gc_line *first) {
    if (gc_line_holds_years(h, first))
        gc_warn(h->text->input->warnings,
                "%s:%" PRIu64 ": '%s' is taken as a row, but its numbers are years in sequence; add --header "
                              "if they are the columns' names, or --no-header if not",
                gc_reader_name(h->reader), gc_line_number(h, first), gc_line_show(h, first).text);
    // Waiting here for the second row would hold up a live input.
    if (gc_line_is_lone_integer(h, first)) h->text->lone_integer_line = gc_line_number(h, first);
}

static bool check_headerless(const search *s) {
    gc_lookahead *h = s->h;
    const gc_text_options *options = &h->text->options;
    const gc_line *first = &s->top->first, *comment = &s->top->comment;
    if (!first->exists) {
        if (s->comments_have_separators && !options->has_comment && !h->text->is_vcf)
            gc_warn(h->text->input->warnings,
                    "%s: every line starts with '#' and is taken as a comment, though some hold separators; "
                    "add --comment '' if they are rows, or --comment '#' if not",
                    gc_reader_name(h->reader));
        return true;
    }
    // With a line of units under "# x y", x would mean every number of every column.
    if (options->header == GC_HEADER_GUESS && first->row.fields > 1 &&
        s->naming_comment.row.fields == first->row.fields)
        return gc_fail(h->error, GC_BAD_DATA,
                       "%s:%" PRIu64 ": this comment has a name that the predicate uses, but only the one "
                                     "just above the rows can be a header; if units stand under it add "
                                     "--header-lines, or else test a column as $1, $2, or add --no-header",
                       gc_reader_name(h->reader), s->naming_comment_line);
    if (!options->has_comment && !h->may_be_flat && gc_comment_looks_like_row(h, comment, first))
        return GC_FAIL_AT(h, comment, GC_BAD_DATA,
                          "%s; add --comment '' if it is a row, or --comment '#' if not",
                          GC_AMBIGUOUS_COMMENT);
    if (options->header == GC_HEADER_GUESS && has_only_text_columns(h) && !gc_line_has_number(h, first))
        return GC_FAIL_AT(h, first, GC_BAD_DATA,
                          "'%s' could be a header or a row; add --header or --no-header",
                          gc_line_show(h, first).text);
    if (!check_commas(h, first)) return false;
    if (options->header == GC_HEADER_GUESS && !h->may_be_flat) warn_of_first_row(h, first);
    return true;
}

bool gc_find_header(gc_lookahead *h, uint64_t place, gc_top_lines *top) {
    static bool (*const rules[])(search *) = {by_names_above_units, by_names,    by_width, by_words,
                                              by_index_column,      by_row_names};
    *top = (gc_top_lines){0};
    search s = {.h = h, .top = top};
    if (!find_first_row(&s, place)) return false;
    for (size_t k = 0; k < GC_LENGTH(rules) && h->text->options.header != GC_HEADER_NO; k++) {
        if (!rules[k](&s)) return false;
        if (top->header.exists) return true;
    }
    // A first row that lacks a tested column has a plainer fault, which the caller reports.
    return (top->first.exists && gc_mentions_width(h->mentions) > top->first.row.fields) ||
           check_headerless(&s);
}
