#include "format/text/header/clues.h"

#include "base/number.h"

#include <ctype.h>
#include <math.h>
#include <string.h>

// Beyond ASCII, all but the blocks of signs and punctuation count as letters.
unsigned gc_cell_kind(const gc_lookahead *h, gc_cell cell) {
    static const gc_dialect lists = {.classes = {['['] = GC_BLANK, [']'] = GC_BLANK}};
    cell = gc_trimmed(&lists, cell.text, cell.text + cell.length);
    if (!cell.length) return GC_EMPTY_CELL;
    if (gc_cell_is_number(h->text, cell)) return GC_NUMBER_CELL;
    if (gc_cell_is_missing(h->text, cell)) return GC_MISSING_CELL;
    if (gc_cell_truth(cell)) return GC_TRUTH_CELL;
    if (gc_is_spreadsheet_error(cell.text)) return GC_OTHER_CELL;
    for (size_t k = 0; k < cell.length && !isdigit((uint8_t)cell.text[k]); k++) {
        const uint8_t byte = (uint8_t)cell.text[k];
        if (isalpha(byte) || (byte >= 0xC3 && byte <= 0xED && byte != 0xE2)) return GC_WORD_CELL;
    }
    return GC_OTHER_CELL;
}

unsigned gc_line_first_kind(const gc_lookahead *h, const gc_line *l) {
    gc_cell_iterator w;
    return gc_first_cell(h, l, &w) ? gc_cell_kind(h, w.cell) : 0;
}

unsigned gc_line_kinds(const gc_lookahead *h, const gc_line *l) {
    unsigned kinds = 0;
    gc_cell_iterator w;
    GC_FOR_EACH_CELL(h, l, w) {
        if (w.column < l->row.filled) kinds |= gc_cell_kind(h, w.cell);
    }
    return kinds;
}

// Commas and semicolons stray into fields too often for a bare word to be proof, and so do blanks in a single
// column.
bool gc_line_has_row_name(const gc_lookahead *h, const gc_line *header, const gc_line *row) {
    gc_cell_iterator w;
    const bool may_be_bare = row->delimiter == '\t' || (row->delimiter == ' ' && header->row.fields > 1);
    return !header->is_comment && !row->is_comment && row->row.filled == header->row.filled + 1 &&
           row->row.filled > header->row.fields && gc_first_cell(h, row, &w) &&
           (w.cell.is_quoted || (may_be_bare && gc_cell_kind(h, w.cell) == GC_WORD_CELL));
}

// NaN for any other cell.
static double integer_in(const gc_lookahead *h, gc_cell cell) {
    gc_number number;
    return gc_number_parse(cell.text, cell.length, h->text->point, &number) && number.is_integer
               ? number.value
               : NAN;
}

bool gc_line_holds_years(const gc_lookahead *h, const gc_line *l) {
    enum { FIRST_YEAR = 1700, LAST_YEAR = 2200 };
    size_t count = 0;
    double last = 0, step = 0;
    gc_cell_iterator w;
    GC_FOR_EACH_CELL(h, l, w) {
        if (!gc_cell_is_number(h->text, w.cell)) continue;
        const double year = integer_in(h, w.cell);
        if (count == 1) step = copysign(1, year - last);
        if (!(year >= FIRST_YEAR && year <= LAST_YEAR) || (count++ && year != last + step)) return false;
        last = year;
    }
    return count >= 2;
}

bool gc_line_counts_columns(const gc_lookahead *h, const gc_line *l) {
    gc_cell_iterator w;
    GC_FOR_EACH_CELL(h, l, w) {
        if (w.column ? w.column < l->row.filled && integer_in(h, w.cell) != (double)(w.column - 1)
                     : w.cell.length)
            return false;
    }
    return l->row.filled > 1;
}

bool gc_line_is_lone_integer(const gc_lookahead *h, const gc_line *l) {
    gc_cell_iterator w;
    return l->row.filled == 1 && gc_first_cell(h, l, &w) && !isnan(integer_in(h, w.cell));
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
