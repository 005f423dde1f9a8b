// The rules are those under "Headers" in gcompact(5), in that order. They are frozen: a new oddity gets an
// option or a refusal. None asks which columns are tested or how, so no test changes a table's rows.
#include "formats/text/header/rules.h"

#include "base/bits.h"
#include "formats/text/header/classify.h"
#include "formats/text/header/names.h"

enum { MOST_LINES = 100, WORDS = GC_WORD_CELL | GC_TRUTH_CELL, GAPS = GC_EMPTY_CELL | GC_MISSING_CELL };

typedef struct {
    gc_lookahead *h;
    gc_top_lines *top;
    gc_line naming_comment;       // the last above the first row to hold the names in use
    uint64_t naming_comment_line; // its number, since its bytes may be gone
    size_t tight_comments;        // with separators, and no blank after the '#'
} search;

static bool is_tight(const gc_lookahead *h, const gc_line *comment) {
    return comment->exists && !strchr(" \t\r\n", *gc_lookahead_at(h, comment->fields_start));
}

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
            s->tight_comments += is_tight(h, row) && row->delimiter != ' ';
            if (gc_line_holds_names(h, row)) {
                s->naming_comment = *row;
                s->naming_comment_line = number;
            }
        }
        if (may_consume) gc_lookahead_consume_to(h, comment->exists ? comment->start : row->next);
    }
}

bool gc_find_row_under_header(gc_lookahead *h, gc_line *header, uint64_t place, gc_line *row) {
    if (!h->text->options.delimiter && (header->delimiter == ' ' || header->delimiter == GC_NO_DELIMITER)) {
        if (!gc_lookahead_row_under(h, &(gc_line){0}, place, row)) return false;
        // As in "Body Mass" above single numbers.
        const bool may_be_one_name =
            h->text->options.header == GC_HEADER_YES || !gc_line_has_number(h, header);
        if (row->row.fields == 1 && may_be_one_name && !header->is_comment && !gc_line_holds_names(h, header))
            gc_line_split(h, header, GC_NO_DELIMITER);
        if (header->row.fields == 1)
            header->delimiter =
                (char)(gc_line_has_row_name(h, header, row) ? row->delimiter : GC_NO_DELIMITER);
    }
    return gc_lookahead_row_under(h, header, place, row);
}

// Each rule sets the header if it applies, and returns false on an error.

// --- 1. The line that holds the names in use ---

// It may be split by its own separator, by commas where it has semicolons too, or not at all.
static gc_line split_for_names(const gc_lookahead *h, gc_line l) {
    if (gc_line_holds_names(h, &l)) return l;
    if (!l.exists || h->text->options.delimiter || !strchr("; ", l.delimiter)) return (gc_line){0};
    gc_line_split(h, &l, l.delimiter == ';' && h->text->point != ',' ? ',' : GC_NO_DELIMITER);
    return gc_line_holds_names(h, &l) ? l : (gc_line){0};
}

// Whether a line above the one with the names is too much like it to be a title.
static bool rivals(const gc_line *above, const gc_line *header) {
    const gc_row *a = &above->row, *b = &header->row;
    return above->delimiter == header->delimiter && above->delimiter != ' ' && a->filled >= 2 &&
           (a->filled == b->filled || (a->fields == b->fields && a->filled > b->filled));
}

static bool is_likelier_header(const gc_lookahead *h, const gc_line *l, const gc_line *other) {
    if (gc_line_hides_a_name(h, other) && !gc_line_count_names(h, l)) return false;
    if (l->delimiter != other->delimiter) return l->delimiter != ' ';
    const size_t ours = gc_line_count_names(h, l), theirs = gc_line_count_names(h, other);
    return ours != theirs ? ours > theirs : l->row.filled > other->row.filled;
}

// A title may hold the names too, as "Mass by site" does, so a line with separators is sought below it.
static bool by_names(search *s) {
    gc_lookahead *h = s->h;
    gc_line row = s->top->first, comment = s->top->comment, *header = &s->top->header, titles[MOST_LINES];
    if (!h->references->names.size) return true;
    const uint64_t lines = h->text->options.header_lines;
    if (lines > 1 && s->naming_comment.exists && s->naming_comment_line + lines == gc_line_number(h, &row))
        comment = s->naming_comment;
    gc_line likeliest = comment.exists && (!row.exists || gc_line_has_number(h, &row)) ? comment : row;
    bool needs_separator = false, is_rivalled = false;
    size_t count = 0;
    for (;; titles[count++] = row) {
        if (count && !gc_lookahead_row(h, row.next, &row, &comment)) return false;
        const unsigned kinds = gc_line_kinds(h, &row);
        const bool is_data = !row.exists || kinds & GC_NUMBER_CELL;
        gc_line found = is_data && !h->needed_names ? (gc_line){0} : split_for_names(h, row);
        if (!found.exists && (!row.exists || comment.row.fields == row.row.fields) &&
            gc_line_holds_names(h, &comment))
            found = comment;
        for (size_t k = 0; found.exists && k < count; k++)
            is_rivalled |= rivals(&titles[k], &found);
        if (is_rivalled) break;
        const bool has_separator = found.delimiter != ' ' && found.row.filled > 1;
        if (found.exists && (has_separator || !needs_separator)) *header = found;
        if (found.exists && header->start == found.start &&
            (has_separator || found.is_comment || !h->needed_names))
            break;
        if (!is_data && is_likelier_header(h, &row, &likeliest)) likeliest = row;
        const bool is_sentence = h->needed_names && !header->exists && row.delimiter == ' ' && kinds & WORDS;
        if ((is_data && !is_sentence) || count == MOST_LINES) break;
        needs_separator |= is_data || header->exists;
    }
    s->top->is_named = header->exists;
    return header->exists || !h->needed_names ||
           gc_line_refuse_names(h, &likeliest,
                                is_rivalled || count == MOST_LINES || likeliest.row.filled < 2 ||
                                    gc_line_has_number(h, &likeliest));
}

static bool could_name(const gc_lookahead *h, const gc_line *l, const gc_line *row) {
    return row->row.fields > 1 && l->row.fields == row->row.fields && gc_line_kinds(h, l) == GC_WORD_CELL;
}

// For --info, which has no names to go by: the first line of words that is as wide as the first with a
// number.
static bool by_width(search *s) {
    gc_lookahead *h = s->h;
    if (!h->text->options.seeks_names || h->text->options.header != GC_HEADER_GUESS) return true;
    gc_line above[MOST_LINES + 2], row = s->top->first, comment = s->top->comment;
    size_t count = 0;
    while (row.exists && !gc_line_has_number(h, &row) && count <= MOST_LINES) {
        above[count++] = row;
        if (!gc_lookahead_row(h, row.next, &row, &comment)) return false;
    }
    above[count++] = comment;
    while (gc_line_has_number(h, &row) && count-- > 0)
        if (could_name(h, &above[count], &row)) s->top->header = above[count];
    return true;
}

// --- 2. The first line, if the user says so ---

static bool by_option(search *s) {
    gc_lookahead *h = s->h;
    const gc_line *first = &s->top->first, *comment = &s->top->comment;
    if (h->text->options.header != GC_HEADER_YES) return true;
    s->top->header = *first;
    return h->text->options.has_comment || !first->exists || comment->row.fields != first->row.fields ||
           gc_line_kinds(h, first) & WORDS || gc_line_kinds(h, comment) != GC_WORD_CELL ||
           GC_FAIL_AT(h, comment, GC_BAD_DATA,
                      "the header could be '%s' or the line below; for this one use its names or leave out "
                      "--header, and for that add --comment '#'",
                      gc_line_show(h, comment).text);
}

// --- 3. The first line, if it is a data frame's ---

static bool by_index_column(search *s) {
    gc_lookahead *h = s->h;
    const gc_line *first = &s->top->first;
    if (gc_line_first_kind(h, first) != GC_EMPTY_CELL) return true;
    const unsigned kinds = gc_line_kinds(h, first);
    if (kinds & GC_NUMBER_CELL ? !gc_line_counts_columns(h, first) : !(kinds & WORDS)) return true;
    gc_line second;
    if (!gc_lookahead_row_under(h, first, first->next, &second)) return false;
    if (gc_line_first_kind(h, &second) > GC_EMPTY_CELL) s->top->header = *first;
    return true;
}

// --- 4. The first line, if its words stand above numbers ---

typedef struct {
    unsigned kinds;         // of the first line; true and false are numbers only above their like, or a gap
    unsigned above_numbers; // of those of its cells that stand above one
    uint64_t words, open; // a bit for each column: it starts with a word; it has had nothing but gaps under a
                          // word or a gap
    size_t rows;          // that were compared
} contrast;

static void compare(const gc_lookahead *h, const gc_line *first, const gc_line *row, contrast *c) {
    gc_cell_iterator upper, lower;
    bool has_lower = gc_first_cell(h, row, &lower);
    if (gc_line_has_row_name(h, first, row)) has_lower = gc_next_cell(&lower.cursor, &lower.cell);
    c->kinds = 0;
    c->rows += row->exists;
    GC_FOR_EACH_CELL(h, first, upper) {
        const unsigned below = has_lower ? gc_cell_kind(h->text, lower.cell) : GC_EMPTY_CELL;
        unsigned kind = gc_cell_kind(h->text, upper.cell);
        if (kind == GC_TRUTH_CELL) kind = below & (GC_TRUTH_CELL | GAPS) ? GC_NUMBER_CELL : GC_WORD_CELL;
        const uint64_t bit = upper.column < 64 ? UINT64_C(1) << upper.column : 0;
        if (upper.column < first->row.filled) c->kinds |= kind;
        if (below & (GC_NUMBER_CELL | GC_TRUTH_CELL)) c->above_numbers |= kind;
        if (kind == GC_WORD_CELL) c->words |= bit;
        if (has_lower && below & GAPS && kind & (GC_WORD_CELL | GAPS) && (c->rows == 1 || c->open & bit))
            c->open |= bit;
        else
            c->open &= ~bit;
        has_lower = has_lower && gc_next_cell(&lower.cursor, &lower.cell);
    }
}

// It looks past the second line only while gaps are all that it has to go by.
static bool find_contrast(gc_lookahead *h, gc_line *first, contrast *c) {
    gc_line row;
    if (!gc_find_row_under_header(h, first, first->next, &row)) return false;
    for (compare(h, first, &row, c);
         c->open && !c->above_numbers && !(c->kinds & GC_NUMBER_CELL) && c->rows < MOST_LINES;
         compare(h, first, &row, c)) {
        if (!gc_lookahead_row_under(h, first, row.next, &row)) return false;
        if (!row.exists) break;
    }
    return true;
}

// A line that lacks a column has a plainer fault, which the caller reports.
static bool ask_for_header(gc_lookahead *h, const gc_line *first) {
    return h->references->width > first->row.fields ||
           GC_FAIL_AT(
               h, first, GC_BAD_DATA,
               "'%s' could be a header or a row; add --header or --no-header, or for a title --skip-lines",
               gc_line_show(h, first).text);
}

static bool by_contrast(search *s) {
    gc_lookahead *h = s->h;
    gc_line first = s->top->first;
    // Such a line may be endless, and is no header of a single column.
    if (h->may_be_flat && gc_line_first_kind(h, &first) & (GC_NUMBER_CELL | GC_MISSING_CELL)) return true;
    contrast c = {.kinds = gc_line_kinds(h, &first)};
    const bool may_be_header =
        c.kinds & WORDS || (!h->may_be_flat && c.kinds & GC_OTHER_CELL && !(c.kinds & GC_NUMBER_CELL));
    if (may_be_header && !find_contrast(h, &first, &c)) return false;

    if (c.kinds & GC_NUMBER_CELL) {
        if (!(c.above_numbers & GC_WORD_CELL) && (h->may_be_flat || !gc_line_holds_years(h, &first)))
            return true;
        if (!h->text->options.seeks_names && !gc_line_holds_names(h, &first))
            return ask_for_header(h, &first);
    } else if (!(c.above_numbers & GC_WORD_CELL)) {
        if (c.above_numbers & GC_OTHER_CELL) return ask_for_header(h, &first);
        if (c.above_numbers || c.kinds & GC_MISSING_CELL || !(c.kinds & GC_WORD_CELL)) return true;
        // 5. Among nothing but text, words are a header; but whoever numbers the columns may know of none.
        if (!(c.open & c.words) && (!c.rows || h->references->width || c.kinds != GC_WORD_CELL))
            return ask_for_header(h, &first);
    }
    s->top->header = first;
    return true;
}

// --- With no header ---

static bool could_be_row(const search *s, const gc_line *comment, const gc_line *first) {
    const gc_lookahead *h = s->h;
    if (h->text->options.has_comment || h->text->is_vcf || !is_tight(h, comment)) return false;
    const bool has_value = gc_line_kinds(h, comment) & (GC_NUMBER_CELL | GC_MISSING_CELL),
               has_separator = comment->delimiter != ' ';
    if (!first->exists) return has_separator && (has_value || s->tight_comments > 1);
    const bool starts_with_word = gc_line_first_kind(h, first) == GC_WORD_CELL;
    return !h->may_be_flat && comment->delimiter == first->delimiter &&
           comment->row.fields == first->row.fields &&
           (has_value ? has_separator || starts_with_word
                      : starts_with_word && !gc_line_has_number(h, first));
}

static bool check_commas(gc_lookahead *h, const gc_line *first) {
    if (h->text->options.delimiter || first->delimiter != ',' || h->references->width > 1 ||
        h->references->has_vectors || h->name_count > 1 || !gc_commas_may_be_in_numbers(h, first))
        return true;
    gc_line second;
    return gc_lookahead_row(h, first->next, &second, &(gc_line){0}) &&
           (!second.exists ||
            GC_FAIL_AT(h, first, GC_BAD_DATA,
                       "'%s' could be one number or several; add --delimiter , if commas separate numbers, "
                       "or --decimal-comma (thousands separators must be removed first)",
                       gc_line_show(h, first).text));
}

static bool check_headerless(const search *s) {
    gc_lookahead *h = s->h;
    const gc_line *first = &s->top->first, *comment = &s->top->comment;
    // With a line of units under "# x y", x would mean every number of every column.
    if (h->text->options.header == GC_HEADER_GUESS && first->row.fields > 1 &&
        s->naming_comment.row.fields == first->row.fields)
        return gc_fail(h->error, GC_BAD_DATA,
                       "%s:%" PRIu64 ": this comment has a name that the predicate uses, but only the one "
                       "just above the rows can be a header; if units stand under it add "
                       "--header-lines, or else test a column as $1, $2, or add --no-header",
                       gc_reader_name(h->reader), s->naming_comment_line);
    if (could_be_row(s, comment, first))
        return GC_FAIL_AT(h, comment, GC_BAD_DATA, "%s", GC_AMBIGUOUS_COMMENT);
    return !first->exists || check_commas(h, first);
}

bool gc_find_header(gc_lookahead *h, uint64_t place, gc_top_lines *top) {
    static bool (*const rules[])(search *) = {by_names, by_width, by_option, by_index_column, by_contrast};
    *top = (gc_top_lines){0};
    search s = {.h = h, .top = top};
    if (!find_first_row(&s, place)) return false;
    for (size_t k = 0; k < GC_LENGTH(rules) && h->text->options.header != GC_HEADER_NO; k++) {
        if (!rules[k](&s)) return false;
        if (top->header.exists) return true;
    }
    return check_headerless(&s);
}
