// Finds the separator and the header. Lines are held by their place in the input, since looking further
// ahead moves the bytes.
#include "io/text.h"

#include "base/bits.h"
#include "base/number.h"

#include <ctype.h>
#include <inttypes.h>
#include <strings.h>

enum { MAX_TITLES = 100, FIRST_LOOK = 4096, FLAT_SAMPLE = 1 << 20 };

typedef struct {
    bool exists, is_comment;
    uint64_t start, fields_start, next;
    char delimiter;
    gc_row row;
} line;

typedef struct {
    gc_text *text;
    gc_source *source;
    const gc_mentions *mentions;
    bool needs_names; // the predicate has a name that only a header can explain
    bool may_be_flat;
    uint64_t *lines;
    gc_error *error;
} head;

static const char *at_place(const head *h, uint64_t place) {
    return gc_ahead(h->source) + (place - h->source->position);
}

static const char *ahead_end(const head *h) {
    return gc_ahead(h->source) + gc_ahead_size(h->source);
}

static uint64_t line_number(const head *h, const line *l) {
    return *h->lines + gc_count_lines(gc_ahead(h->source), at_place(h, l->start)) + 1;
}

#define FAIL_AT(h, l, status, format, ...)                                                                   \
    (gc_set_error((h)->error, status, "%s:%" PRIu64 ": " format, (h)->source->name.text, line_number(h, l),  \
                  __VA_ARGS__),                                                                              \
     false)

static void consume_to(head *h, uint64_t place) {
    *h->lines += gc_count_lines(gc_ahead(h->source), at_place(h, place));
    gc_consume(h->source, place - h->source->position);
}

static gc_dialect dialect_of(const head *h, char delimiter, bool is_flat) {
    const gc_text_options *options = &h->text->options;
    return gc_make_dialect(delimiter, (char)(options->has_comment ? options->comment : '#'), is_flat);
}

static char detect_delimiter(const head *h, const char *start, const char *end) {
    if (h->text->options.delimiter) return h->text->options.delimiter;
    bool seen[256] = {false}, is_quoted = false;
    for (const char *at = start; at < end && (is_quoted || !gc_is_line_end(*at)); at++) {
        if (*at == '"' && (is_quoted || at == start || strchr("\t;, \"", at[-1]))) is_quoted = !is_quoted;
        seen[(uint8_t)*at] |= !is_quoted;
    }
    return (char)(seen['\t'] ? '\t' : seen[';'] ? ';' : seen[','] && h->text->point != ',' ? ',' : ' ');
}

static void split_line(const head *h, line *l, char delimiter) {
    const gc_dialect dialect =
        dialect_of(h, delimiter, l->is_comment); // a comment's quotes end with its line
    const char *start = at_place(h, l->fields_start);
    l->delimiter = delimiter;
    l->row = gc_split_row(&dialect, start, ahead_end(h), NULL, 0, NULL);
    l->next = l->fields_start + (uint64_t)(l->row.next - start);
}

static bool is_number(const head *h, gc_cell cell) {
    gc_number number;
    return gc_parse_number(cell.text, cell.length, h->text->point, &number);
}

// A flat line has no limit, so one that starts with a whole number is judged on its beginning. So is one
// that has paused, unless it could yet turn out to be a number with commas in it.
static bool can_judge_early(const head *h, line *l) {
    const char *start = at_place(h, l->start),
               *end = start + gc_min((size_t)(ahead_end(h) - start), FLAT_SAMPLE);
    const gc_dialect dialect = dialect_of(h, detect_delimiter(h, start, end), true);
    gc_cursor cursor = {.dialect = &dialect, .at = start, .end = ahead_end(h)};
    gc_cell first;
    const bool is_whole = gc_next_cell(&cursor, &first) && (!cursor.is_done || cursor.at < cursor.end);
    l->delimiter = dialect.delimiter;
    return is_whole && (is_number(h, first) || gc_is_missing(h->text, first)) &&
           (dialect.delimiter != ',' || end - start > 64);
}

static bool read_line(head *h, uint64_t place, bool is_first, line *l) {
    const gc_dialect plain = dialect_of(h, ',', false);
    for (;;) {
        const char *start = at_place(h, place), *end = ahead_end(h);
        *l = (line){.exists = start < end,
                    .is_comment = gc_is_comment(&plain, start),
                    .start = place,
                    .fields_start = place};
        if (l->is_comment) {
            const char *text = gc_skip_blanks(&plain, start);
            while (*text == plain.comment)
                text++;
            l->fields_start += (uint64_t)(text - start);
        }
        split_line(h, l, detect_delimiter(h, at_place(h, l->fields_start), end));
        if (l->row.next < end || (l->exists && end[-1] == '\n' && !l->row.has_open_quote) ||
            h->source->has_ended)
            return true;

        const bool is_long = end - start >= FLAT_SAMPLE;
        if (is_first && h->may_be_flat && !l->is_comment && (h->source->has_paused || is_long) &&
            can_judge_early(h, l))
            return true;
        if (end - start > GC_MAX_ROW || gc_ahead_size(h->source) > (size_t)2 * GC_MAX_ROW)
            return FAIL_AT(h, l, GC_FAILED, "%s", GC_LONG_ROW);
        const size_t wanted = 2 * gc_ahead_size(h->source) + FIRST_LOOK;
        if (!gc_peek(h->source, wanted, h->error)) return false;
    }
}

// The next line that is neither blank nor a comment, and the comment just above it.
static bool read_row(head *h, uint64_t place, bool is_first, line *row, line *comment) {
    *comment = (line){0};
    for (;; place = row->next) {
        if (!read_line(h, place, is_first, row)) return false;
        if (!row->exists || !(row->is_comment || gc_is_blank_line(at_place(h, place)))) return true;
        if (row->is_comment) *comment = *row;
        if (is_first) consume_to(h, comment->exists ? comment->start : row->next);
    }
}

// --- What a line looks like ---

typedef struct {
    gc_dialect dialect;
    gc_cursor cursor;
    gc_cell cell;
    size_t column;
} walk;

static bool first_cell(const head *h, const line *l, walk *w) {
    w->dialect = dialect_of(h, l->delimiter, false);
    w->cursor =
        (gc_cursor){.dialect = &w->dialect, .at = at_place(h, l->fields_start), .end = at_place(h, l->next)};
    w->column = 0;
    return l->exists && gc_next_cell(&w->cursor, &w->cell);
}

#define FOR_EACH_CELL(h, l, w)                                                                               \
    for (bool more = first_cell(h, l, &(w)); more; more = gc_next_cell(&(w).cursor, &(w).cell), (w).column++)

static bool has_number(const head *h, const line *l) {
    walk w;
    FOR_EACH_CELL(h, l, w) if (is_number(h, w.cell)) return true;
    return false;
}

// A letter comes before any digit. Beyond ASCII, all but the blocks of signs and punctuation count as
// letters.
static bool is_word(const head *h, gc_cell cell) {
    if (is_number(h, cell) || gc_is_missing(h->text, cell) || gc_is_spreadsheet_error(cell.text))
        return false;
    for (size_t k = 0; k < cell.length && !isdigit((uint8_t)cell.text[k]); k++) {
        const uint8_t byte = (uint8_t)cell.text[k];
        if (isalpha(byte) || (byte >= 0xC3 && byte <= 0xED && byte != 0xE2)) return true;
    }
    return false;
}

static bool is_tested(const head *h, size_t column) {
    const gc_buffer *columns = &h->mentions->columns;
    for (size_t k = 0; k < GC_COUNT(*columns, size_t); k++)
        if (GC_ITEMS(*columns, size_t)[k] == column) return true;
    return columns->size == 0;
}

static bool looks_like_header(const head *h, const line *l) {
    bool has_word = false;
    walk w;
    FOR_EACH_CELL(h, l, w) {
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

// All the names that must be columns; or, if there are none, any of those that may be.
static bool holds_names(const head *h, const line *l) {
    for (size_t k = 0; k < GC_COUNT(h->mentions->names, gc_name); k++) {
        const gc_name *name = GC_ITEMS(h->mentions->names, gc_name) + k;
        if (h->needs_names && name->is_optional) continue;
        bool found = false;
        walk w;
        FOR_EACH_CELL(h, l, w) {
            found = spells(w.cell, name) && !(name->is_optional && is_number(h, w.cell));
            if (found) break;
        }
        if (found != h->needs_names) return found;
    }
    return h->needs_names;
}

// A lone name with blanks in it, such as "Body Mass", needs a separator that the line doesn't hold.
static line as_one_field(const head *h, const line *l) {
    line whole = *l;
    if (l->exists && l->delimiter == ' ' && l->row.fields > 1 && !h->text->options.delimiter)
        split_line(h, &whole, ';');
    return whole;
}

// "1,5", "1,234.5" and "1.234,5".
static bool reads_as_one_number(const head *h, const line *l) {
    const gc_dialect dialect = dialect_of(h, ';', false);
    gc_cursor cursor = {.dialect = &dialect, .at = at_place(h, l->start), .end = ahead_end(h)};
    gc_cell cell;
    gc_next_cell(&cursor, &cell);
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
        if (gc_parse_number(bare, length, *mark == ',' ? '.' : ',', &number)) return true;
    }
    return false;
}

// --- Decisions ---

static bool add_names(const head *h, const line *l, gc_layout *layout) {
    walk w;
    FOR_EACH_CELL(h, l, w) {
        if (w.column >= l->row.filled) break;
        if (!gc_add_field(layout, w.cell.text, w.cell.length, (gc_field){.type = h->text->type, .items = 1},
                          h->error))
            return false;
        char *name = GC_ITEMS(layout->fields, gc_field)[w.column].name;
        for (char *quote = name; w.cell.is_quoted && quote && (quote = strstr(quote, "\"\"")); quote++)
            memmove(quote, quote + 1, strlen(quote));
    }
    return true;
}

static bool refuse_names(head *h, const line *likeliest) {
    gc_layout seen = {0};
    if (add_names(h, likeliest, &seen)) {
        gc_set_error(h->error, GC_MISUSED, "%s: no header holds", h->source->name.text);
        for (size_t k = 0, listed = 0; k < GC_COUNT(h->mentions->names, gc_name) && listed < 8; k++) {
            const gc_name *name = GC_ITEMS(h->mentions->names, gc_name) + k;
            if (!name->is_optional)
                gc_extend_error(h->error, "%s '%s'", listed++ ? " and" : "",
                                gc_show(name->text, name->length).text);
        }
        gc_extend_error(h->error, "; if the header is further down, use --skip-lines");
        if (seen.items) gc_extend_error(h->error, "; the names seen are ");
        if (seen.items) gc_list_fields(&seen, h->error);
    }
    gc_release_layout(&seen);
    return false;
}

// Looks under any titles for the line that holds the predicate's names.
static bool find_named_header(head *h, line row, line comment, line *header) {
    line likeliest = comment;
    for (int titles = 0; titles <= MAX_TITLES; titles++) {
        const line whole = as_one_field(h, &row);
        const bool comment_fits = comment.exists && (!row.exists || comment.row.fields == row.row.fields);
        if (holds_names(h, &row)) return *header = row, true;
        if (holds_names(h, &whole)) return *header = whole, true;
        if (comment_fits && holds_names(h, &comment)) return *header = comment, true;
        const bool is_data = !row.exists || has_number(h, &row);
        if (!likeliest.exists || (!is_data && row.row.filled >= likeliest.row.filled)) likeliest = row;
        if (is_data || (!h->needs_names && !looks_like_header(h, &row))) break;
        if (!read_row(h, row.next, false, &row, &comment)) return false;
    }
    return !h->needs_names || refuse_names(h, &likeliest);
}

static bool guess_header(head *h, const line *first, line *header) {
    const bool is_told = h->text->options.header == GC_HEADER_YES;
    if (!is_told && !looks_like_header(h, first)) return true;
    line second, comment;
    if (!read_row(h, first->next, false, &second, &comment)) return false;
    if (!second.exists && !is_told)
        return FAIL_AT(h, first, GC_FAILED,
                       "'%s' is not a number; if it is the header of an empty table, add --header",
                       gc_show(at_place(h, first->start), strcspn(at_place(h, first->start), "\r\n")).text);
    *header = second.exists && second.row.fields == 1 ? as_one_field(h, first) : *first;
    return true;
}

static bool check_headerless(head *h, const line *first, const line *comment) {
    const gc_text_options *options = &h->text->options;
    bool names_later_column = false, comment_is_data = false;
    for (size_t k = 0; k < GC_COUNT(h->mentions->columns, size_t); k++)
        names_later_column |= GC_ITEMS(h->mentions->columns, size_t)[k] > 0;

    walk w;
    if (!options->has_comment && first->delimiter != ' ' && comment->delimiter == first->delimiter &&
        comment->row.fields == first->row.fields)
        FOR_EACH_CELL(h, comment, w)
        comment_is_data |= !h->may_be_flat && is_tested(h, w.column) && is_number(h, w.cell);
    if (comment_is_data) return FAIL_AT(h, comment, GC_FAILED, "%s", GC_AMBIGUOUS_COMMENT);

    if (options->delimiter || first->delimiter != ',' || names_later_column || !reads_as_one_number(h, first))
        return true;
    line second, unused;
    return read_row(h, first->next, false, &second, &unused) &&
           (!second.exists ||
            FAIL_AT(h, first, GC_FAILED,
                    "'%s' could be one number or several; add --delimiter , if commas separate numbers, "
                    "or --decimal-comma (thousands separators must be removed first)",
                    gc_show(at_place(h, first->start), strcspn(at_place(h, first->start), "\r\n")).text));
}

static bool adopt_header(head *h, const line *header, gc_layout *layout) {
    gc_buffer *copy = &h->text->header;
    line first_row = {0}, unused;
    // savetxt leaves the header as it was typed, so blanks there say nothing about the rows.
    if (header->is_comment && header->delimiter == ' ' &&
        !read_row(h, header->next, false, &first_row, &unused))
        return false;
    h->text->dialect = dialect_of(h, (first_row.exists ? &first_row : header)->delimiter, false);
    if (header->row.has_open_quote) return FAIL_AT(h, header, GC_FAILED, "%s", GC_OPEN_QUOTE);
    if (!add_names(h, header, layout) ||
        !gc_append(copy, at_place(h, header->start), header->next - header->start, h->error) ||
        (!gc_is_line_end((char)copy->data[copy->size - 1]) && !gc_append(copy, "\n", 1, h->error)))
        return false;
    consume_to(h, header->next);
    return true;
}

bool gc_read_text_head(gc_text *text, gc_source *source, const gc_mentions *mentions, bool rows,
                       gc_layout *layout, uint64_t *lines, gc_error *error) {
    const gc_header told = text->options.header;
    head h = {.text = text, .source = source, .mentions = mentions, .lines = lines, .error = error};
    for (size_t k = 0; k < GC_COUNT(mentions->names, gc_name); k++)
        h.needs_names |= !GC_ITEMS(mentions->names, gc_name)[k].is_optional;
    h.may_be_flat = !h.needs_names && !rows && !mentions->columns.size && told != GC_HEADER_YES;
    text->point = text->options.decimal_comma ? ',' : '.';

    if (!gc_peek(source, 1, error) || (*gc_ahead(source) == '\xEF' && !gc_peek_all(source, 3, error)))
        return false;
    if (gc_ahead_size(source) >= 3 && memcmp(gc_ahead(source), "\xEF\xBB\xBF", 3) == 0) gc_consume(source, 3);

    line first, comment, header = {0};
    if (!read_row(&h, source->position, true, &first, &comment)) return false;
    if (told != GC_HEADER_NO && mentions->names.size && !find_named_header(&h, first, comment, &header))
        return false;
    const bool is_named = header.exists;
    if (told != GC_HEADER_NO && !is_named && first.exists && !guess_header(&h, &first, &header)) return false;

    text->model = header.exists ? header.row : first.row;
    if (header.exists ? !adopt_header(&h, &header, layout)
                      : first.exists && !check_headerless(&h, &first, &comment))
        return false;
    if (!header.exists) {
        text->dialect = dialect_of(&h, first.delimiter, h.may_be_flat);
        consume_to(&h, first.start);
    }
    text->may_be_ragged = text->dialect.delimiter == ' ' && !is_named && (rows || mentions->columns.size);
    if (layout->items) return true;

    // With no rows at all, any column may be named.
    size_t fields = text->dialect.is_flat ? 1 : text->model.fields;
    for (size_t k = 0; !first.exists && k < GC_COUNT(mentions->columns, size_t); k++)
        fields = gc_max(fields, gc_min(GC_ITEMS(mentions->columns, size_t)[k] + 1, GC_MAX_ROW));
    return gc_add_field(layout, "", 0, (gc_field){.type = text->type, .items = gc_max(fields, 1)}, error);
}
