#include "format/text/clues.h"

#include "base/number.h"

#include <ctype.h>
#include <math.h>
#include <string.h>

bool gc_line_has_number(const gc_lookahead *h, const gc_line *l) {
    gc_cell_iterator w;
    GC_FOR_EACH_CELL(h, l, w) {
        if (gc_cell_is_number(h->text, w.cell)) return true;
    }
    return false;
}

// A letter comes before any digit. Beyond ASCII, all but the blocks of signs and punctuation count as
// letters.
static bool is_word(const gc_lookahead *h, gc_cell cell) {
    if (gc_cell_is_number(h->text, cell) || gc_cell_is_missing(h->text, cell) ||
        gc_is_spreadsheet_error(cell.text))
        return false;
    for (size_t k = 0; k < cell.length && !isdigit((uint8_t)cell.text[k]); k++) {
        const uint8_t byte = (uint8_t)cell.text[k];
        if (isalpha(byte) || (byte >= 0xC3 && byte <= 0xED && byte != 0xE2)) return true;
    }
    return false;
}

bool gc_line_has_word(const gc_lookahead *h, const gc_line *l) {
    gc_cell_iterator w;
    GC_FOR_EACH_CELL(h, l, w) {
        if (is_word(h, w.cell)) return true;
    }
    return false;
}

bool gc_line_is_sentence(const gc_lookahead *h, const gc_line *l) {
    return l->delimiter == ' ' && gc_line_has_word(h, l);
}

static bool is_tested(const gc_lookahead *h, size_t column) {
    return h->mentions->number_columns.size == 0 || gc_mentions_has_number_column(h->mentions, column);
}

bool gc_line_looks_like_header(const gc_lookahead *h, const gc_line *l) {
    bool has_word = false;
    gc_cell_iterator w;
    GC_FOR_EACH_CELL(h, l, w) {
        if (w.column >= l->row.filled || !is_tested(h, w.column)) continue;
        if (!is_word(h, w.cell)) return false;
        has_word = true;
    }
    return has_word;
}

static bool read_integer(const gc_lookahead *h, gc_cell cell, double *value) {
    gc_number number;
    const bool is_integer =
        gc_number_parse(cell.text, cell.length, h->text->point, &number) && number.is_integer;
    *value = number.value;
    return is_integer;
}

bool gc_line_looks_like_frame_header(const gc_lookahead *h, const gc_line *l) {
    bool has_word = false, has_number = false, counts_from_zero = true;
    gc_cell_iterator w;
    GC_FOR_EACH_CELL(h, l, w) {
        if (w.column == 0 && w.cell.length) return false;
        if (w.column == 0 || w.column >= l->row.filled) continue;
        double value;
        counts_from_zero &= read_integer(h, w.cell, &value) && value == (double)(w.column - 1);
        has_number |= gc_cell_is_number(h->text, w.cell);
        has_word |= is_word(h, w.cell);
    }
    return has_number ? counts_from_zero : has_word;
}

bool gc_line_starts_filled(const gc_lookahead *h, const gc_line *l) {
    gc_cell_iterator w;
    return gc_first_cell(h, l, &w) && w.cell.length;
}

bool gc_line_has_row_name(const gc_lookahead *h, const gc_line *header, const gc_line *row) {
    gc_cell_iterator w;
    return !header->is_comment && !row->is_comment && row->row.filled == header->row.filled + 1 &&
           row->row.filled > header->row.fields && gc_first_cell(h, row, &w) &&
           (w.cell.is_quoted || is_word(h, w.cell));
}

bool gc_line_is_lone_integer(const gc_lookahead *h, const gc_line *l) {
    gc_cell_iterator w;
    return l->row.filled == 1 && gc_first_cell(h, l, &w) && read_integer(h, w.cell, &(double){0});
}

bool gc_line_holds_years(const gc_lookahead *h, const gc_line *l) {
    enum { FIRST_YEAR = 1700, LAST_YEAR = 2200 };
    size_t count = 0;
    double last = 0, step = 0;
    gc_cell_iterator w;
    GC_FOR_EACH_CELL(h, l, w) {
        if (!gc_cell_is_number(h->text, w.cell)) continue;
        double year;
        if (!read_integer(h, w.cell, &year) || year < FIRST_YEAR || year > LAST_YEAR) return false;
        if (count == 1) step = copysign(1, year - last);
        if (count++ && year != last + step) return false;
        last = year;
    }
    return count >= 2;
}

static bool spells(gc_cell cell, char quote, const gc_name *name) {
    size_t matched = 0, at = 0;
    for (; at < cell.length && matched < name->length; at += 1U + (cell.is_quoted && cell.text[at] == quote))
        if (tolower((uint8_t)cell.text[at]) != tolower((uint8_t)name->text[matched++])) return false;
    return at == cell.length && matched == name->length;
}

static bool is_sought(const gc_lookahead *h, const gc_name *name) {
    return !h->needs_names || !name->is_optional;
}

// True if this finds name number k for the first time.
static bool find_name(const gc_lookahead *h, const gc_cell_iterator *w, size_t k) {
    const gc_name *name = GC_ITEMS(h->mentions->names, gc_name) + k;
    if (h->is_found[k] || !is_sought(h, name) || !spells(w->cell, w->dialect.quote, name) ||
        (name->is_optional && gc_cell_is_number(h->text, w->cell)))
        return false;
    return h->is_found[k] = true;
}

size_t gc_line_find_names(const gc_lookahead *h, const gc_line *l) {
    const gc_name_index *index = &h->mentions->index;
    const size_t count = GC_COUNT(h->mentions->names, gc_name);
    if (count == 0) return 0;
    memset(h->is_found, 0, count * sizeof *h->is_found);
    size_t found = 0;
    gc_cell_iterator w;
    GC_FOR_EACH_CELL(h, l, w) {
        // Doubled quotes hide a name from the index.
        if (w.cell.is_quoted && memchr(w.cell.text, w.dialect.quote, w.cell.length))
            for (size_t k = 0; k < count; k++)
                found += find_name(h, &w, k);
        for (size_t k = gc_name_index_first(index, w.cell.text, w.cell.length); k != GC_NO_NAME;
             k = gc_name_index_next(index, k))
            found += find_name(h, &w, k);
    }
    return found;
}

bool gc_line_holds_names(const gc_lookahead *h, const gc_line *l) {
    const size_t found = gc_line_find_names(h, l);
    if (!h->needs_names || !found) return found > 0;
    for (size_t k = 0; k < GC_COUNT(h->mentions->names, gc_name); k++)
        if (!h->is_found[k] && is_sought(h, GC_ITEMS(h->mentions->names, gc_name) + k)) return false;
    return true;
}

bool gc_comment_looks_like_row(const gc_lookahead *h, const gc_line *comment, const gc_line *row) {
    if (row->delimiter == ' ' || comment->delimiter != row->delimiter ||
        comment->row.fields != row->row.fields)
        return false;
    gc_cell_iterator w;
    GC_FOR_EACH_CELL(h, comment, w) {
        const bool is_value =
            gc_cell_is_number(h->text, w.cell) || (w.cell.length && gc_cell_is_missing(h->text, w.cell));
        if (is_tested(h, w.column) && is_value) return true;
    }
    return false;
}

static bool reads_as_one_number(gc_cell cell) {
    if (cell.length > GC_MAX_NUMBER || !isdigit((uint8_t)cell.text[*cell.text == '-' || *cell.text == '+']) ||
        !isdigit((uint8_t)cell.text[cell.length - 1]))
        return false;
    for (const char *mark = ",."; *mark; mark++) {
        char bare[GC_MAX_NUMBER];
        size_t length = 0, run = 0;
        bool is_whole_part = true;
        for (const char *at = cell.text; at < cell.text + cell.length; at++) {
            const bool groups =
                *at == *mark && is_whole_part && run >= 1 && run <= 3 && strspn(at + 1, "0123456789") == 3;
            is_whole_part &= groups || (*at != '.' && *at != ',');
            run = isdigit((uint8_t)*at) ? run + 1 : 0;
            if (!groups) bare[length++] = *at;
        }
        gc_number number;
        if (gc_number_parse(bare, length, *mark == ',' ? '.' : ',', &number)) return true;
    }
    return false;
}

bool gc_commas_may_be_in_numbers(const gc_lookahead *h, const gc_line *l) {
    gc_line by_blanks = *l;
    by_blanks.delimiter = ' ';
    gc_cell_iterator w;
    GC_FOR_EACH_CELL(h, &by_blanks, w) {
        if (!w.cell.length || !reads_as_one_number(w.cell)) return false;
    }
    return true;
}
