// A chunk of text to records and spans.
#include "format/text/simd.h"

#include "base/bits.h"
#include "base/number.h"
#include "format/text/flags.h"

#include <stdlib.h>

static int by_column(const void *a, const void *b) {
    const size_t left = ((const gc_use *)a)->item, right = ((const gc_use *)b)->item;
    return (left > right) - (left < right);
}

static bool find_missing_values(gc_text *text, gc_error *error) {
    for (size_t k = 0; k < text->options.missing_count; k++) {
        const char *token = text->options.missing[k];
        gc_number number;
        if (!gc_number_parse(token, strlen(token), text->point, &number)) continue;
        const long double value = gc_number_exact(&number);
        if (!gc_buffer_append(&text->missing_values, &value, sizeof value, error)) return false;
    }
    return true;
}

static bool may_be_in_number(const gc_text *text, char c) {
    return c && (c == text->point || strchr("0123456789-+eE", c));
}

bool gc_text_bind(gc_text *text, const gc_use *uses, size_t use_count, gc_place *places, gc_error *error) {
    // Every number of a flat array is checked, even if the predicate reads none.
    const gc_use unread = {.field = {.type = text->type}};
    const bool adds_unread = text->dialect.is_flat && use_count == 0;
    const size_t count = use_count + adds_unread;
    if (!gc_buffer_append(&text->uses, adds_unread ? &unread : uses, count * sizeof *uses, error) ||
        !gc_buffer_reset(&text->columns, count * sizeof(size_t), error) || !find_missing_values(text, error))
        return false;
    size_t size = 0;
    for (size_t k = 0; k < count; k++) {
        gc_use *use = GC_ITEMS(text->uses, gc_use) + k;
        use->field.offset = size;
        use->needs_value |= use->field.type != GC_NUMBER;
        if (k < use_count) places[k] = (gc_place){.offset = (uint32_t)size};
        size += gc_type_width(use->field.type) * (use->needs_residual ? 2 : 1);
    }
    text->element_size = gc_max(size, 1);

    qsort(text->uses.data, count, sizeof(gc_use), by_column);
    for (size_t k = 0; k < count; k++)
        GC_ITEMS(text->columns, size_t)[k] = GC_ITEMS(text->uses, gc_use)[k].item;
    text->names_mask = gc_low_bits(8 * gc_min(text->names_length, sizeof text->names_start));
    text->names_start = !text->names_length; // which no row then matches
    if (text->names_length)
        memcpy(&text->names_start, text->opening.data + text->header_start,
               gc_min(text->names_length, sizeof text->names_start));
    const bool is_ordinary = !text->missing_values.size && !may_be_in_number(text, text->dialect.delimiter) &&
                             !may_be_in_number(text, text->dialect.comment);
    text->kernels = is_ordinary ? gc_text_kernels_for(text->options.isa) : NULL;
    return true;
}

size_t gc_text_width(const gc_text *text) {
    return text->dialect.is_flat ? 1 : gc_max(text->has_header ? text->model.filled : text->model.fields, 1);
}

static bool has_simd_numbers(const gc_text *text) {
    return text->kernels && (text->type == GC_NUMBER || text->type == GC_F64);
}

bool gc_text_read_cell(const gc_text *text, const gc_use *use, const gc_cell *cell, uint8_t *out,
                       gc_error *error) {
    const bool is_double =
        use->field.type == GC_NUMBER || (use->field.type == GC_F64 && !use->field.big_endian);
    return (text->kernels && is_double && text->kernels->read_cell(text, use, cell, out)) ||
           gc_cell_parse(text, use, *cell, out, error);
}

// Assumes that the rest is as dense as what has been read. Growing in many small steps would fragment the
// heap.
static size_t expected_count(const gc_text *text, const gc_text_scan *scan) {
    const size_t read = (size_t)(scan->at - scan->base), left = (size_t)(scan->end - scan->at);
    return scan->count + 1 + scan->count * left / gc_max(read, 1) + left / gc_max(text->element_size, 64);
}

static bool make_room(const gc_text *text, gc_chunk *chunk, gc_text_scan *scan) {
    if (scan->count < scan->room) return true;
    const size_t size = text->element_size, wanted = expected_count(text, scan);
    gc_buffer *records = &chunk->decoded, *spans = &gc_text_state(chunk)->spans;
    records->size = scan->count * size;
    spans->size = scan->count * sizeof(gc_span);
    if (!gc_buffer_reserve(records, wanted * size, &chunk->error) ||
        !gc_buffer_reserve(spans, wanted * sizeof(gc_span), &chunk->error)) {
        scan->count = 0;
        return false;
    }
    chunk->elements = scan->elements = records->data;
    scan->spans = GC_ITEMS(*spans, gc_span);
    scan->room = gc_min(records->capacity / size, spans->capacity / sizeof(gc_span));
    return true;
}

// A separator at a line's end adds no element, and nor does the one after a list's end, as in "[]," or "],".
static bool is_empty_element(const char *start, const gc_cursor *after, gc_cell cell) {
    return cell.is_quoted || !(after->is_done || memchr(start, ']', (size_t)(after->at - start)));
}

// For a comment or a blank line.
static bool check_passing_over(const gc_text *text, const char *start, const char *next, gc_error *error) {
    if (next - start > GC_MAX_ROW) return gc_fail(error, GC_BAD_DATA, GC_LONG_ROW);
    return !text->is_replaced || !gc_is_comment(&text->dialect, start) ||
           gc_fail(error, GC_BAD_REQUEST,
                   "replacing the file would lose this comment; give the output another name");
}

// The steps below return NULL, or the place of an error.

static const char *step_flat(const gc_text *text, gc_text_scan *scan, gc_error *error) {
    if (scan->at_line_start && (gc_is_blank_line(scan->at) || gc_is_comment(&text->dialect, scan->at))) {
        const char *start = scan->at;
        scan->at = gc_next_line(start, scan->end);
        return check_passing_over(text, start, scan->at, error) ? NULL : start;
    }
    gc_cursor cursor = {.dialect = &text->dialect, .at = scan->at, .end = scan->end};
    gc_cell cell;
    if (gc_next_cell(&cursor, &cell) && (cell.length || is_empty_element(scan->at, &cursor, cell))) {
        if (!gc_cell_parse(text, GC_ITEMS(text->uses, gc_use), cell,
                           scan->elements + scan->count * text->element_size, error))
            return cell.text;
        scan->spans[scan->count++] = gc_span_of(scan, cell.text, cell.length);
    }
    scan->at_line_start = cursor.is_done;
    scan->at = cursor.is_done ? gc_past_line_end(cursor.at, scan->end) : cursor.at;
    return NULL;
}

// Tab-separated text is often written with no quoting, so two stray quotes can swallow the rows between them.
static bool spans_full_rows(const gc_text *text, const char *start, const char *end) {
    if (text->dialect.delimiter != '\t' || text->options.has_quote || text->model.fields < 2) return false;
    gc_dialect unquoted = text->dialect;
    unquoted.quote = '\0';
    for (gc_row line; start < end; start = line.next) {
        line = gc_split_row(&unquoted, start, end, NULL, 0, NULL);
        if (!gc_row_fits(&line, &text->model) && !gc_is_blank_line(start)) return false;
    }
    return true;
}

bool gc_text_check_quotes(const gc_text *text, const char *start, const gc_row *row, gc_error *error) {
    if (row->has_escaped_quote)
        return gc_fail(error, GC_BAD_DATA,
                       "a quote within a field is escaped with a backslash; double it instead, as with sed "
                       "'s/\\\\\"/\"\"/g'");
    if (row->has_open_quote || row->has_stray_quote)
        return gc_fail(error, GC_BAD_DATA, "a quote that opens here is never closed; %s",
                       text->options.refuse_quoted_breaks
                           ? "--shard can't be used with quoted line breaks; if quotes are ordinary "
                             "characters, add --quote ''"
                           : "close it or double it, or if quotes are ordinary characters add --quote ''");
    return !row->has_quoted_break || !spans_full_rows(text, start, row->next) ||
           gc_fail(error, GC_BAD_DATA,
                   "a quote that opens here spans lines that are each a full row; add --quote '' if quotes "
                   "are ordinary characters, or --quote '\"' if this is one field");
}

static bool repeats_header(const gc_text *text, const char *start, const char *end) {
    const size_t length = text->names_length, mark = strlen(GC_BYTE_ORDER_MARK);
    if (strncmp(start, GC_BYTE_ORDER_MARK, mark) == 0) start += mark;
    return length && (size_t)(end - start) >= length && gc_is_line_end(start[length]) &&
           memcmp(start, text->opening.data + text->header_start, length) == 0;
}

static bool check_row(const gc_text *text, const char *start, const gc_row *row, gc_error *error) {
    if (row->fields == 0) return true; // a blank line that stands for a missing value
    if (!gc_text_check_quotes(text, start, row, error)) return false;
    if (repeats_header(text, start, row->next))
        return gc_fail(error, GC_BAD_DATA,
                       "this row repeats the header; give the files as arguments, instead of joining them");
    if (text->may_start_with_count && !gc_row_fits(row, &text->model))
        return gc_fail(error, GC_BAD_DATA,
                       "the row has %zu fields, but the first is a lone integer; if that is a count add "
                       "--skip-lines, or if it is a row --no-header",
                       row->fields);
    if (row->has_quoted_break && text->options.refuse_quoted_breaks)
        return gc_fail(error, GC_BAD_DATA,
                       "a quoted line break could be taken for the start of a part; run without --shard");
    const size_t tested = GC_COUNT(text->columns, size_t);
    const size_t needed = tested ? GC_ITEMS(text->columns, size_t)[tested - 1] + 1 : 0;
    const char *plural = row->fields == 1 ? "" : "s";
    if (text->may_be_ragged && row->fields < needed)
        return gc_fail(error, GC_BAD_DATA,
                       "the row has %zu field%s, but $%zu is tested; fill it in, give the --delimiter, or "
                       "pass over a title with --skip-lines",
                       row->fields, plural, needed);
    return text->may_be_ragged || gc_row_fits(row, &text->model) ||
           gc_fail(error, GC_BAD_DATA, "the row has %zu field%s, but the %s has %zu; %s", row->fields, plural,
                   text->has_header && !text->has_row_names ? "header" : "first row", text->model.fields,
                   gc_text_remedy(text, "quote fields that hold the separator, give the --delimiter, or pass "
                                        "over a title with --skip-lines"));
}

// Passes over a comment or blank line, if that is what this is. A line of tabs may be a row of empty fields.
static bool skip_non_row(const gc_text *text, gc_text_scan *scan, gc_error *error) {
    const gc_dialect *dialect = &text->dialect;
    const bool is_comment = gc_is_comment(dialect, scan->at);
    if (!is_comment && (text->blank_is_missing || !gc_is_blank_line(scan->at))) return false;
    const char *next = gc_next_line(scan->at, scan->end);
    const gc_row row = gc_split_row(dialect, scan->at, next - 1 + (next == scan->end), NULL, 0, NULL);
    const bool fits = gc_row_fits(&row, &text->model) || row.has_open_quote;
    const bool has_separators = dialect->delimiter != ' ' && row.fields > 1;
    if (!is_comment && fits && has_separators) return false;
    const bool is_word =
        is_comment && text->rows_start_with_words && !strchr(" \t\r\n", gc_skip_blanks(dialect, scan->at)[1]);
    if (is_comment && fits && (has_separators || is_word) && !text->options.has_comment)
        gc_error_set(error, GC_BAD_DATA, GC_AMBIGUOUS_COMMENT);
    check_passing_over(text, scan->at, next, error);
    scan->follows_gap |= !is_comment && text->decoder.refuses_gaps;
    scan->at = next;
    return true;
}

// Takes the rows whose spans are next, given their tested cells.
static const char *take_rows(const gc_text *text, gc_text_scan *scan, size_t rows, const gc_cell *cells,
                             gc_error *error) {
    gc_error refusal;
    refusal.code = GC_OK;
    const size_t sound =
        gc_text_set_flags(text, cells, rows, scan->elements + scan->count * text->element_size, &refusal);
    const char *fault = has_simd_numbers(text) ? text->kernels->read_rows(text, cells, sound, scan, error)
                                               : gc_read_rows(text, cells, sound, scan, NULL, error);
    if (fault) return fault;
    if (sound < rows) return gc_error_pass_on(error, &refusal), scan->base + scan->spans[scan->count].start;
    const gc_span last = scan->spans[scan->count - 1];
    scan->at = scan->base + last.start + last.length;
    return NULL;
}

// Splitting a batch of rows before converting any lets the processor overlap the conversions.
static size_t rows_in_batch(const gc_text *text) {
    return gc_divide_up(256, gc_max(GC_COUNT(text->columns, size_t), 1));
}

static const char *step_table(const gc_text *text, gc_text_scan *scan, gc_cell *cells, gc_error *error) {
    if (text->kernels && !scan->follows_gap) {
        const size_t rows = text->kernels->split_rows(
            text, scan, gc_min(rows_in_batch(text), scan->room - scan->count), cells);
        if (rows) return take_rows(text, scan, rows, cells, error);
    }
    const char *start = scan->at;
    if (skip_non_row(text, scan, error)) return error->code == GC_OK ? NULL : start;
    if (scan->follows_gap) {
        gc_error_set(
            error, GC_BAD_DATA,
            "a blank line above this row could be a missing value; add --na '' if it is, or remove it");
        return start;
    }
    const gc_row row = gc_split_row(&text->dialect, start, scan->end, GC_ITEMS(text->columns, size_t),
                                    GC_COUNT(text->columns, size_t), cells);
    if ((row.next - start > GC_MAX_ROW && !gc_fail(error, GC_BAD_DATA, GC_LONG_ROW)) ||
        !check_row(text, start, &row, error))
        return start;
    scan->spans[scan->count] = gc_span_of(scan, start, (size_t)(row.next - start));
    return take_rows(text, scan, 1, cells, error);
}

void gc_text_parse(const gc_text *text, gc_chunk *chunk) {
    const char *start = (const char *)chunk->bytes;
    gc_text_scan scan = {.base = start,
                         .at = start,
                         .end = start + chunk->size,
                         .at_line_start = !gc_text_state(chunk)->starts_mid_line,
                         .follows_gap = gc_text_state(chunk)->follows_gap};
    gc_cell *cells =
        gc_allocate(rows_in_batch(text) * GC_COUNT(text->columns, size_t), sizeof *cells, &chunk->error);
    while (cells && scan.at < scan.end && !chunk->error_at && make_room(text, chunk, &scan)) {
        if (text->dialect.is_flat && has_simd_numbers(text)) text->kernels->read_flat(text, &scan);
        if (scan.at >= scan.end || scan.count == scan.room) continue;
        chunk->error_at = text->dialect.is_flat ? step_flat(text, &scan, &chunk->error)
                                                : step_table(text, &scan, cells, &chunk->error);
    }
    free(cells);
    chunk->count = scan.count;
    gc_text_state(chunk)->lines = gc_count_lines(start, scan.end);
}
