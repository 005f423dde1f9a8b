#include "formats/text/flags.h"

#include "base/bits.h"

static bool has_doubled_quote(const gc_dialect *dialect, const gc_cell *cell) {
    return cell->is_quoted && memchr(cell->text, dialect->quote, cell->length);
}

// For a cell that the quick test can't settle.
static bool test_with_care(const gc_text *text, const gc_text_test *test, gc_cell cell, uint8_t *passed,
                           gc_error *error) {
    gc_buffer plain = {0};
    gc_string string = {cell.text, cell.length};
    bool ok = true;
    if (has_doubled_quote(&text->dialect, &cell)) {
        ok = gc_unquote(string, text->dialect.quote, &plain, error);
        string = (gc_string){(const char *)plain.data, plain.size};
    }
    if (test->orders_dates && gc_cell_is_missing(text, cell))
        *passed = false;
    else
        ok = ok && gc_text_test_settle(test, string, passed, error);
    gc_buffer_release(&plain);
    return ok;
}

static bool are_equal(const gc_dialect *dialect, gc_cell a, gc_cell b) {
    const char *a_end = a.text + a.length, *b_end = b.text + b.length;
    for (; a.text < a_end && b.text < b_end && *a.text == *b.text; a.text++, b.text++) {
        const bool is_quote = *a.text == dialect->quote;
        a.text += is_quote && a.is_quoted;
        b.text += is_quote && b.is_quoted;
    }
    return a.text >= a_end && b.text >= b_end;
}

static void compare_fields(const gc_text *text, size_t use, const gc_cell *cells, size_t rows,
                           uint8_t *records) {
    const gc_use *uses = GC_ITEMS(text->uses, const gc_use);
    size_t other = 0;
    while (uses[other].item != uses[use].text_test->other_item)
        other++;
    for (size_t row = 0; row < rows; row++, cells += GC_COUNT(text->uses, gc_use))
        records[row * text->element_size + uses[use].field.offset] =
            are_equal(&text->dialect, cells[use], cells[other]);
}

// `cell` is the use's own, in the batch's first row. Returns how many rows come before any error.
static size_t test_batch(const gc_text *text, const gc_use *use, const gc_cell *cell, size_t rows,
                         uint8_t *records, gc_error *error) {
    const size_t cells_in_row = GC_COUNT(text->uses, gc_use), record_size = text->element_size;
    const gc_text_test *test = use->text_test;
    gc_string strings[GC_STRING_BATCH];
    if (rows == 0) return 0;
    uint8_t passed[GC_STRING_BATCH], *flags = records + use->field.offset;
    bool has_quotes = false;
    for (size_t k = 0; k < rows; k++) {
        strings[k] = (gc_string){cell[k * cells_in_row].text, cell[k * cells_in_row].length};
        has_quotes |= cell[k * cells_in_row].is_quoted;
    }
    const bool has_doubts = !gc_text_test_run(test, strings, rows, passed);
    // A missing value may be spelled as a date, such as 0000-00-00.
    const bool doubts_all = test->orders_dates && text->options.missing_count;
    for (size_t k = 0; (has_quotes || has_doubts || doubts_all) && k < rows; k++)
        if ((doubts_all || passed[k] == GC_IN_DOUBT ||
             has_doubled_quote(&text->dialect, &cell[k * cells_in_row])) &&
            !test_with_care(text, test, cell[k * cells_in_row], &passed[k], error))
            rows = k;
    for (size_t k = 0; k < rows; k++)
        flags[k * record_size] = passed[k];
    return rows;
}

size_t gc_text_set_flags(const gc_text *text, const gc_cell *cells, size_t rows, uint8_t *records,
                         gc_error *error) {
    const gc_use *uses = GC_ITEMS(text->uses, const gc_use);
    const size_t use_count = GC_COUNT(text->uses, gc_use);
    for (size_t use = 0; use < use_count; use++) {
        const gc_text_test *test = uses[use].text_test;
        if (test && test->relation == GC_TEXT_EQUAL_FIELD) compare_fields(text, use, cells, rows, records);
        for (size_t row = 0; test && test->relation != GC_TEXT_EQUAL_FIELD && row < rows;
             row += GC_STRING_BATCH) {
            gc_error fault;
            fault.code = GC_OK;
            const size_t sound =
                test_batch(text, &uses[use], &cells[row * use_count + use],
                           gc_min(rows - row, GC_STRING_BATCH), records + row * text->element_size, &fault);
            if (fault.code == GC_OK) continue;
            // It is the earliest so far, since later rows are no longer looked at.
            *error = fault;
            rows = row + sound;
        }
    }
    return rows;
}
