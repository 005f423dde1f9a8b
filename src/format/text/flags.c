#include "format/text/flags.h"

#include "base/bits.h"

static bool has_doubled_quote(const gc_dialect *dialect, const gc_cell *cell) {
    return cell->is_quoted && memchr(cell->text, dialect->quote, cell->length);
}

static bool test_unquoted(const gc_text_test *test, gc_string inside, char quote, uint8_t *passed,
                          gc_error *error) {
    gc_buffer plain = {0};
    const bool ok = gc_unquote(inside, quote, &plain, error);
    if (ok) gc_text_test_run(test, &(gc_string){(const char *)plain.data, plain.size}, 1, passed);
    gc_buffer_release(&plain);
    return ok;
}

// `cell` is the use's own, in the batch's first row.
static bool test_batch(const gc_text *text, const gc_use *use, const gc_cell *cell, size_t rows,
                       uint8_t *records, gc_error *error) {
    const size_t cells_in_row = GC_COUNT(text->uses, gc_use), record_size = text->element_size;
    gc_string strings[GC_STRING_BATCH];
    if (rows == 0) return true;
    uint8_t passed[GC_STRING_BATCH], *flags = records + use->field.offset;
    bool has_quotes = false;
    for (size_t k = 0; k < rows; k++) {
        strings[k] = (gc_string){cell[k * cells_in_row].text, cell[k * cells_in_row].length};
        has_quotes |= cell[k * cells_in_row].is_quoted;
    }
    gc_text_test_run(use->text_test, strings, rows, passed);
    for (size_t k = 0; has_quotes && k < rows; k++)
        if (has_doubled_quote(&text->dialect, &cell[k * cells_in_row]) &&
            !test_unquoted(use->text_test, strings[k], text->dialect.quote, &passed[k], error))
            return false;
    for (size_t k = 0; k < rows; k++)
        flags[k * record_size] = passed[k];
    return true;
}

bool gc_text_set_flags(const gc_text *text, const gc_cell *cells, size_t rows, uint8_t *records,
                       gc_error *error) {
    const gc_use *uses = GC_ITEMS(text->uses, const gc_use);
    const size_t use_count = GC_COUNT(text->uses, gc_use);
    for (size_t use = 0; use < use_count; use++)
        for (size_t row = 0; uses[use].text_test && row < rows; row += GC_STRING_BATCH)
            if (!test_batch(text, &uses[use], &cells[row * use_count + use],
                            gc_min(rows - row, GC_STRING_BATCH), records + row * text->element_size, error))
                return false;
    return true;
}
