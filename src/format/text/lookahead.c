#include "format/text/lookahead.h"

#include "base/bits.h"
#include "base/number.h"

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
    return gc_make_dialect(delimiter, (char)(options->has_comment ? options->comment : '#'), is_flat);
}

static char detect_delimiter(const gc_lookahead *h, const char *start, const char *end) {
    if (h->text->options.delimiter) return h->text->options.delimiter;
    bool seen[256] = {false}, is_quoted = false;
    for (const char *at = start; at < end && (is_quoted || !gc_is_line_end(*at)); at++) {
        if (*at == '"' && (is_quoted || at == start || strchr("\t;, \"", at[-1]))) is_quoted = !is_quoted;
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

// Whether an unfinished first line is surely flat data. Such a line may be endless or live, so it can't be
// waited for. It is if its first field is a whole number, and its commas can't yet prove to be within
// numbers; or if that field is already too long for a number, which parsing will refuse.
static bool is_surely_flat(const gc_lookahead *h, gc_line *l) {
    const char *start = gc_lookahead_at(h, l->start),
               *end = start + gc_min((size_t)(ahead_end(h) - start), FLAT_SAMPLE);
    const gc_dialect dialect = gc_lookahead_dialect(h, detect_delimiter(h, start, end), true);
    gc_cursor cursor = {.dialect = &dialect, .at = start, .end = ahead_end(h)};
    gc_cell first = {0};
    const bool is_whole = gc_next_cell(&cursor, &first) && (!cursor.is_done || cursor.at < cursor.end);
    l->delimiter = dialect.delimiter;
    if (first.length > GC_MAX_NUMBER && isdigit((uint8_t)*first.text)) return true;
    return is_whole && (gc_cell_is_number(h->text, first) || gc_cell_is_missing(h->text, first)) &&
           (dialect.delimiter != ',' || end - start > 64);
}

static bool read_line(gc_lookahead *h, uint64_t place, bool is_first, gc_line *l) {
    const gc_dialect plain = gc_lookahead_dialect(h, ',', false);
    for (;;) {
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
        gc_line_split(h, l, detect_delimiter(h, gc_lookahead_at(h, l->fields_start), end));
        if (l->row.next - start > GC_MAX_ROW)
            return GC_FAIL_AT(h, l, GC_BAD_DATA, GC_NO_HINT, "%s", GC_LONG_ROW);
        if (l->row.next < end || (l->exists && end[-1] == '\n' && !l->row.has_open_quote) ||
            h->reader->has_ended)
            return true;

        const bool is_long = end - start >= FLAT_SAMPLE;
        if (is_first && h->may_be_flat && !l->is_comment && (h->reader->has_paused || is_long) &&
            is_surely_flat(h, l))
            return true;
        const size_t before = (size_t)(start - gc_reader_ahead(h->reader));
        if (before > MOST_BEFORE_LINE)
            return GC_FAIL_AT(h, l, GC_BAD_DATA, GC_HINT_LONG_PREAMBLE, "%s",
                              "the titles and comments round the header pass the limit of 128 MiB");
        const size_t wanted =
            gc_min(2 * gc_reader_ahead_size(h->reader) + FIRST_LOOK, before + GC_MAX_ROW + FIRST_LOOK);
        if (!gc_reader_peek(h->reader, wanted, h->error)) return false;
    }
}

// The "[" that opens indented JSON says nothing of the separator.
static bool is_blank(const gc_lookahead *h, const gc_line *l, bool is_first) {
    const gc_dialect dialect =
        gc_lookahead_dialect(h, ' ', is_first && h->may_be_flat && !h->text->options.delimiter);
    return gc_is_line_end(*gc_skip_blanks(&dialect, gc_lookahead_at(h, l->start)));
}

bool gc_lookahead_row(gc_lookahead *h, uint64_t place, bool is_first, gc_line *row, gc_line *comment) {
    *comment = (gc_line){0};
    for (;; place = row->next) {
        if (!read_line(h, place, is_first, row)) return false;
        if (!row->exists || !(row->is_comment || is_blank(h, row, is_first))) return true;
        if (row->is_comment) *comment = *row;
        if (is_first) gc_lookahead_consume_to(h, comment->exists ? comment->start : row->next);
        if (is_first && row->is_comment) h->on_leading_comment(h, row);
    }
}

bool gc_first_cell(const gc_lookahead *h, const gc_line *l, gc_cell_iterator *w) {
    w->dialect = gc_lookahead_dialect(h, l->delimiter, false);
    w->cursor = (gc_cursor){.dialect = &w->dialect,
                            .at = gc_lookahead_at(h, l->fields_start),
                            .end = gc_lookahead_at(h, l->next)};
    w->column = 0;
    return l->exists && gc_next_cell(&w->cursor, &w->cell);
}
