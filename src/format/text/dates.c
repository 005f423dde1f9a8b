#include "format/text/dates.h"

#include <fnmatch.h>
#include <string.h>

#define DIGIT "[0-9]"
#define YEAR "[12]" DIGIT DIGIT DIGIT

static bool is_iso(const char *date) {
    return fnmatch(YEAR "-" DIGIT DIGIT "*", date, 0) == 0;
}

static bool has_year_last(const char *date) {
    return !is_iso(date) && fnmatch(DIGIT "*[-/.]*[-/.]" YEAR "*", date, 0) == 0;
}

// A field with no digit is a missing value, and a year alone sorts rightly.
static bool sorts_among_iso_dates(const char *field) {
    return is_iso(field) || fnmatch(YEAR, field, 0) == 0 || !strpbrk(field, "0123456789");
}

static bool is_ordering(const gc_text_test *test) {
    return test && (test->relation == GC_TEXT_LESS || test->relation == GC_TEXT_LESS_EQUAL ||
                    test->relation == GC_TEXT_GREATER || test->relation == GC_TEXT_GREATER_EQUAL);
}

bool gc_find_unsortable_date(const gc_text *text, const char *row, const char *end, gc_shown *culprit) {
    for (size_t k = 0; k < GC_COUNT(text->uses, gc_use); k++) {
        const gc_use *use = GC_ITEMS(text->uses, const gc_use) + k;
        if (!is_ordering(use->text_test)) continue;
        *culprit = gc_show((const char *)use->text_test->pattern.data, use->text_test->pattern.size);
        if (has_year_last(culprit->text)) return true;
        if (!is_iso(culprit->text)) continue;
        gc_cell cell;
        gc_split_row(&text->dialect, row, end, &use->item, 1, &cell);
        *culprit = gc_show(cell.text, cell.length);
        if (!sorts_among_iso_dates(culprit->text)) return true;
    }
    return false;
}
