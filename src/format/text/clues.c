#include "format/text/clues.h"

#include "base/number.h"

#include <ctype.h>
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
    const gc_buffer *columns = &h->mentions->columns;
    for (size_t k = 0; k < GC_COUNT(*columns, size_t); k++)
        if (GC_ITEMS(*columns, size_t)[k] == column) return true;
    return columns->size == 0;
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

static bool spells(gc_cell cell, const gc_name *name) {
    size_t matched = 0, at = 0;
    for (; at < cell.length && matched < name->length; at += 1U + (cell.is_quoted && cell.text[at] == '"'))
        if (tolower((uint8_t)cell.text[at]) != tolower((uint8_t)name->text[matched++])) return false;
    return at == cell.length && matched == name->length;
}

bool gc_line_holds_names(const gc_lookahead *h, const gc_line *l) {
    for (size_t k = 0; k < GC_COUNT(h->mentions->names, gc_name); k++) {
        const gc_name *name = GC_ITEMS(h->mentions->names, gc_name) + k;
        if (h->needs_names && name->is_optional) continue;
        bool found = false;
        gc_cell_iterator w;
        GC_FOR_EACH_CELL(h, l, w) {
            found = spells(w.cell, name) && !(name->is_optional && gc_cell_is_number(h->text, w.cell));
            if (found) break;
        }
        if (found != h->needs_names) return found;
    }
    return h->needs_names;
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
