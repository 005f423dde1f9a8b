#include "formats/text/header/lookahead.h"

#include "base/bits.h"
#include "base/number.h"
#include "formats/text/header/recheck.h"

#include <ctype.h>

enum { FIRST_LOOK = 4096, FLAT_SAMPLE = 1 << 20, MOST_BEFORE_LINE = 2 * GC_MAX_ROW };

static const char *ahead_end(const gc_lookahead *h) {
    return gc_reader_ahead(h->reader) + gc_reader_ahead_size(h->reader);
}

uint64_t gc_line_number(const gc_lookahead *h, const gc_line *l) {
    return h->text->lines + gc_count_lines(gc_reader_ahead(h->reader), gc_lookahead_at(h, l->start)) + 1;
}

gc_shown gc_line_show(const gc_lookahead *h, const gc_line *l) {
    const char *start = gc_lookahead_at(h, l->start), *end = start;
    while (!gc_is_line_end(*end))
        end++;
    return gc_show(start, (size_t)(end - start));
}

void gc_lookahead_consume_to(gc_lookahead *h, uint64_t place) {
    h->text->lines += gc_count_lines(gc_reader_ahead(h->reader), gc_lookahead_at(h, place));
    gc_reader_consume(h->reader, place - h->reader->position);
}

gc_dialect gc_lookahead_dialect(const gc_lookahead *h, char delimiter, bool is_flat) {
    const gc_text_options *options = &h->text->options;
    return gc_make_dialect(delimiter, gc_comment_of(options), gc_quote_of(options), is_flat);
}

static char detect_delimiter(const gc_lookahead *h, const char *start, const char *end) {
    if (h->text->options.delimiter) return h->text->options.delimiter;
    const char quote = gc_quote_of(&h->text->options);
    bool seen[256] = {false}, is_quoted = false;
    for (const char *at = start; at < end && (is_quoted || !gc_is_line_end(*at)); at++) {
        if (quote && *at == quote && (is_quoted || at == start || at[-1] == quote || strchr("\t;, ", at[-1])))
            is_quoted = !is_quoted;
        if (!is_quoted) seen[(uint8_t)*at] = true;
    }
    return (char)(seen['\t'] ? '\t' : seen[';'] ? ';' : seen[','] && h->text->point != ',' ? ',' : ' ');
}

void gc_line_split(const gc_lookahead *h, gc_line *l, char delimiter) {
    const gc_dialect dialect =
        gc_lookahead_dialect(h, delimiter, l->is_comment); // a comment's quotes end with its line
    const char *start = gc_lookahead_at(h, l->fields_start);
    l->delimiter = delimiter;
    l->row = gc_split_row(&dialect, start, ahead_end(h), NULL, 0, NULL);
    l->next = l->fields_start + (uint64_t)(l->row.next - start);
}

// What follows the line counts only if a quoted field goes on there, since it may not have come yet.
static void split_by_own_delimiter(const gc_lookahead *h, gc_line *l) {
    const char *start = gc_lookahead_at(h, l->fields_start), *end = ahead_end(h);
    gc_line_split(h, l, detect_delimiter(h, start, gc_next_line(start, end)));
    if (l->row.has_quoted_break) gc_line_split(h, l, detect_delimiter(h, start, end));
}

// In one number, all commas but a decimal one stand before three digits.
static bool has_separating_comma(const char *start, const char *end) {
    const char *last = memrchr(start, ',', (size_t)(end - start));
    for (const char *at = start; last && at < last; at++)
        if (*at == ',' && strspn(at + 1, "0123456789") != 3) return true;
    return false;
}

// A first line of flat numbers may be endless or live, so it can't be waited for. A long one is judged by a
// sample of fixed size. A shorter one is cut off by a pause, and is judged only if its rest could not give
// another result: no header can begin so, and the separator has been seen.
static bool is_surely_flat(const gc_lookahead *h, gc_line *l, bool is_long) {
    const char *start = gc_lookahead_at(h, l->start), *end = is_long ? start + FLAT_SAMPLE : ahead_end(h);
    const gc_dialect dialect = gc_lookahead_dialect(h, detect_delimiter(h, start, end), true);
    gc_cursor cursor = {.dialect = &dialect, .at = start, .end = ahead_end(h)};
    gc_cell first = {0};
    const bool is_whole = gc_next_cell(&cursor, &first) && (!cursor.is_done || cursor.at < cursor.end);
    // Parsing will refuse a field that is too long for a number.
    const bool is_hopeless = is_long && first.length > GC_MAX_NUMBER && isdigit((uint8_t)*first.text);
    const unsigned values = GC_EMPTY_CELL | GC_MISSING_CELL | GC_NUMBER_CELL | (is_long ? GC_TRUTH_CELL : 0);
    if (!is_hopeless && !(is_whole && gc_cell_kind(h->text, first) & values)) return false;
    const gc_text_options *options = &h->text->options;
    if (!is_long) {
        if (options->header != GC_HEADER_NO && (h->references->names.size || !first.length)) return false;
        if (!options->delimiter && dialect.delimiter != '\t') {
            if (dialect.delimiter == ',' ? !has_separating_comma(start, end)
                                         : gc_skip_blanks(&dialect, cursor.at) == end)
                return false;
            h->text->may_hold_tab_until = l->start + FLAT_SAMPLE;
        }
    }
    l->delimiter = dialect.delimiter;
    return true;
}

static bool look_further(gc_lookahead *h, const gc_line *l) {
    gc_reader *reader = h->reader;
    const size_t before = l->start - reader->position;
    if (before > MOST_BEFORE_LINE)
        return GC_FAIL_AT(h, l, GC_BAD_DATA, "%s; remove them, or use --skip-lines",
                          "the titles and comments round the header pass the limit of 128 MiB");
    const size_t wanted =
        gc_min(2 * gc_reader_ahead_size(reader) + FIRST_LOOK, before + GC_MAX_ROW + FIRST_LOOK);
    return gc_reader_peek(reader, wanted, h->error) &&
           gc_text_check_not_binary(h->text, gc_reader_ahead(reader), gc_reader_ahead_size(reader),
                                    reader->position, h->error);
}

bool gc_lookahead_line(gc_lookahead *h, uint64_t place, char delimiter, bool is_first, gc_line *l) {
    const gc_dialect plain = gc_lookahead_dialect(h, ',', false);
    do {
        const char *start = gc_lookahead_at(h, place), *end = ahead_end(h);
        *l = (gc_line){.exists = start < end,
                       .is_comment = gc_is_comment(&plain, start),
                       .start = place,
                       .fields_start = place};
        if (l->is_comment) {
            const char *text = gc_skip_blanks(&plain, start);
            while (*text == plain.comment)
                text++;
            l->fields_start += (uint64_t)(text - start);
        }
        if (delimiter)
            gc_line_split(h, l, delimiter);
        else
            split_by_own_delimiter(h, l);
        if (l->row.next - start > GC_MAX_ROW) return GC_FAIL_AT(h, l, GC_BAD_DATA, "%s", GC_LONG_ROW);

        const bool is_whole = l->row.next < end || h->reader->has_ended ||
                              (l->exists && end[-1] == '\n' && (l->is_comment || !l->row.has_open_quote));
        const bool is_long = l->row.next - start >= FLAT_SAMPLE;
        const bool may_stop_short =
            is_first && h->may_be_flat && !l->is_comment && (is_long || (!is_whole && h->reader->has_paused));
        if ((may_stop_short && is_surely_flat(h, l, is_long)) || is_whole) return true;
    } while (look_further(h, l));
    return false;
}

// The "[" that opens indented JSON says nothing of the separator.
bool gc_line_is_blank(const gc_lookahead *h, const gc_line *l, bool is_first) {
    const gc_dialect dialect =
        gc_lookahead_dialect(h, ' ', is_first && h->may_be_flat && !h->text->options.delimiter);
    return gc_is_line_end(*gc_skip_blanks(&dialect, gc_lookahead_at(h, l->start)));
}

bool gc_lookahead_row(gc_lookahead *h, uint64_t place, gc_line *row, gc_line *comment) {
    *comment = (gc_line){0};
    for (;; place = row->next) {
        if (!gc_lookahead_line(h, place, '\0', false, row)) return false;
        if (!row->exists || !(row->is_comment || gc_line_is_blank(h, row, false))) return true;
        if (row->is_comment) *comment = *row;
    }
}

bool gc_lookahead_row_under(gc_lookahead *h, const gc_line *model, uint64_t place, gc_line *row) {
    for (;; place = row->next) {
        if (!gc_lookahead_line(h, place, model->delimiter, false, row)) return false;
        const bool has_fields =
            row->delimiter != ' ' && row->row.fields > 1 && gc_row_fits(&row->row, &model->row);
        const bool is_row = row->is_comment
                                ? has_fields && !h->text->options.has_comment
                                : has_fields || h->text->blank_is_missing || !gc_line_is_blank(h, row, false);
        if (!row->exists || is_row) return true;
    }
}

bool gc_first_cell(const gc_lookahead *h, const gc_line *l, gc_cell_iterator *w) {
    w->dialect = gc_lookahead_dialect(h, l->delimiter, false);
    // A line that doesn't exist has no place in what is still ahead.
    const uint64_t here = h->reader->position;
    w->cursor = (gc_cursor){.dialect = &w->dialect,
                            .at = gc_lookahead_at(h, l->exists ? l->fields_start : here),
                            .end = gc_lookahead_at(h, l->exists ? l->next : here)};
    w->column = 0;
    return l->exists && gc_next_cell(&w->cursor, &w->cell);
}
