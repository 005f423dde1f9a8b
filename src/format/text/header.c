// Decides which line is the header, and with it the separator and the layout.
#include "format/text/clues.h"

#include "base/bits.h"

enum { MAX_TITLES = 100 };

// A lone name with blanks in it, such as "Body Mass", needs a separator that the line doesn't hold.
static gc_line as_one_field(const gc_lookahead *h, const gc_line *l) {
    gc_line whole = *l;
    if (l->exists && l->delimiter == ' ' && l->row.fields > 1 && !h->text->options.delimiter)
        gc_line_split(h, &whole, ';');
    return whole;
}

static bool add_names(const gc_lookahead *h, const gc_line *l, gc_layout *layout) {
    gc_cell_iterator w;
    GC_FOR_EACH_CELL(h, l, w) {
        if (w.column >= l->row.filled) break;
        if (!gc_layout_add_field(layout, w.cell.text, w.cell.length,
                                 (gc_field){.type = h->text->type, .items = 1}, h->error))
            return false;
        char *name = GC_ITEMS(layout->fields, gc_field)[w.column].name;
        for (char *quote = name; w.cell.is_quoted && quote && (quote = strstr(quote, "\"\"")); quote++)
            memmove(quote, quote + 1, strlen(quote));
    }
    return true;
}

static bool refuse_names(gc_lookahead *h, const gc_line *likeliest) {
    enum { MOST_LISTED = 8 };
    gc_layout seen = {0};
    gc_buffer wanted = {0};
    bool ok = add_names(h, likeliest, &seen);
    for (size_t k = 0, listed = 0; ok && k < GC_COUNT(h->mentions->names, gc_name) && listed < MOST_LISTED;
         k++) {
        const gc_name *name = GC_ITEMS(h->mentions->names, gc_name) + k;
        if (!name->is_optional)
            ok = gc_buffer_printf(&wanted, h->error, "%s '%s'", listed++ ? " and" : "",
                                  gc_show(name->text, name->length).text);
    }
    if (ok && !likeliest->exists)
        gc_error_set(h->error, GC_BAD_REQUEST, GC_HINT_NO_LINES,
                     "%s: no header holds%s, as there are no lines to read", gc_reader_name(h->reader),
                     (const char *)wanted.data);
    else if (ok)
        gc_error_set(h->error, GC_BAD_REQUEST, GC_HINT_FIND_HEADER, "%s: no header holds%s%s%s",
                     gc_reader_name(h->reader), (const char *)wanted.data,
                     seen.items ? "; the names seen are " : "",
                     seen.items ? gc_layout_list_names(&seen).text : "");
    gc_buffer_release(&wanted);
    gc_layout_release(&seen);
    return false;
}

// Whichever holds the names: the row, the row as one name, or the comment above it.
static gc_line line_with_names(const gc_lookahead *h, const gc_line *row, const gc_line *comment) {
    const gc_line whole = as_one_field(h, row);
    const bool comment_fits = comment->exists && (!row->exists || comment->row.fields == row->row.fields);
    if (gc_line_holds_names(h, row)) return *row;
    if (gc_line_holds_names(h, &whole)) return whole;
    return comment_fits && gc_line_holds_names(h, comment) ? *comment : (gc_line){0};
}

static bool is_likelier_header(const gc_line *row, const gc_line *other) {
    return row->delimiter == other->delimiter ? row->row.filled > other->row.filled : row->delimiter != ' ';
}

// Looks under any titles for the line that holds the predicate's names. A title's words are fields only if
// blanks are the separator, so "Survey of 2024" and "Mass by site" are both passed over for "site,mass".
static bool find_named_header(gc_lookahead *h, gc_line row, gc_line comment, gc_line *header) {
    gc_line likeliest = comment.exists && (!row.exists || gc_line_has_number(h, &row)) ? comment : row;
    bool needs_delimiter = false;
    for (int titles = 0; titles <= MAX_TITLES; titles++) {
        const gc_line found = line_with_names(h, &row, &comment);
        if (found.exists && !(needs_delimiter && row.delimiter == ' ')) {
            *header = found;
            if (found.is_comment || found.delimiter != ' ' || !h->needs_names) break;
        }
        const bool is_data = !row.exists || gc_line_has_number(h, &row);
        if (!is_data && is_likelier_header(&row, &likeliest)) likeliest = row;
        const bool may_be_title = !h->needs_names
                                      ? !is_data && gc_line_looks_like_header(h, &row)
                                      : !is_data || (!header->exists && gc_line_is_sentence(h, &row));
        if (!may_be_title) break;
        needs_delimiter |= is_data || header->exists;
        if (!gc_lookahead_row(h, row.next, false, &row, &comment)) return false;
    }
    return header->exists || !h->needs_names || refuse_names(h, &likeliest);
}

static bool guess_header(gc_lookahead *h, const gc_line *first, const gc_line *comment, gc_line *header) {
    const bool is_told = h->text->options.header == GC_HEADER_YES;
    if (!is_told && !gc_line_looks_like_header(h, first)) return true;
    if (!h->text->options.has_comment && comment->row.fields == first->row.fields &&
        !gc_line_has_word(h, first) && gc_line_looks_like_header(h, comment))
        return GC_FAIL_AT(h, comment, GC_BAD_DATA, GC_HINT_COMMENT_OR_HEADER,
                          "the header could be '%s' or the line below", gc_line_show(h, comment).text);
    gc_line second, unused;
    if (!gc_lookahead_row(h, first->next, false, &second, &unused)) return false;
    if (!second.exists && !is_told)
        return GC_FAIL_AT(h, first, GC_BAD_DATA, GC_HINT_EMPTY_TABLE, "'%s' is not a number",
                          gc_line_show(h, first).text);
    *header = second.exists && second.row.fields == 1 ? as_one_field(h, first) : *first;
    return true;
}

// The k of the predicate's highest $k, or 0.
static size_t columns_needed(const gc_lookahead *h) {
    size_t needed = 0;
    for (size_t k = 0; k < GC_COUNT(h->mentions->columns, size_t); k++)
        needed = gc_max(needed, GC_ITEMS(h->mentions->columns, size_t)[k] + 1);
    return needed;
}

static void note_naming_comment(gc_lookahead *h, const gc_line *comment) {
    if (!gc_line_holds_names(h, comment)) return;
    h->naming_comment.line = gc_line_number(h, comment);
    h->naming_comment.fields = comment->row.fields;
}

static bool check_headerless(gc_lookahead *h, const gc_line *first, const gc_line *comment) {
    const gc_text_options *options = &h->text->options;
    // With a line of units under "# x y", x would mean every number of every column.
    if (options->header == GC_HEADER_GUESS && first->row.fields > 1 &&
        h->naming_comment.fields == first->row.fields)
        return gc_fail_with_hint(h->error, GC_BAD_DATA, GC_HINT_DISTANT_COMMENT,
                                 "%s:%" PRIu64 ": this comment has a name that the predicate uses, but only "
                                 "the one just above the rows can be a header",
                                 gc_reader_name(h->reader), h->naming_comment.line);
    if (!options->has_comment && !h->may_be_flat && gc_comment_looks_like_row(h, comment, first))
        return GC_FAIL_AT(h, comment, GC_BAD_DATA, GC_HINT_ROW_OR_COMMENT, "%s", GC_AMBIGUOUS_COMMENT);

    if (options->delimiter || first->delimiter != ',' || columns_needed(h) > 1 ||
        !gc_commas_may_be_in_numbers(h, first))
        return true;
    gc_line second, unused;
    return gc_lookahead_row(h, first->next, false, &second, &unused) &&
           (!second.exists || GC_FAIL_AT(h, first, GC_BAD_DATA, GC_HINT_COMMA_IN_NUMBER,
                                         "'%s' could be one number or several", gc_line_show(h, first).text));
}

// A title or an unusual separator is as likely a cause as a wrong $k.
static bool check_width(gc_lookahead *h, const gc_line *model) {
    const size_t fields = model->row.fields, needed = columns_needed(h);
    return !model->exists || needed <= fields || model->row.has_open_quote ||
           GC_FAIL_AT(h, model, GC_BAD_REQUEST, GC_HINT_MISSING_COLUMN,
                      "'%s' has fields up to $%zu, but $%zu is tested", gc_line_show(h, model).text, fields,
                      needed);
}

static bool adopt_header(gc_lookahead *h, const gc_line *header, gc_layout *layout) {
    gc_buffer *copy = &h->text->header;
    gc_line first_row = {0}, unused;
    // savetxt leaves the header as it was typed, so blanks there say nothing about the rows.
    if (header->is_comment && header->delimiter == ' ' &&
        !gc_lookahead_row(h, header->next, false, &first_row, &unused))
        return false;
    h->text->dialect = gc_lookahead_dialect(h, (first_row.exists ? &first_row : header)->delimiter, false);
    if (header->row.has_open_quote || header->row.has_stray_quote)
        return GC_FAIL_AT(h, header, GC_BAD_DATA, GC_NO_HINT, "%s", GC_OPEN_QUOTE);
    if (!add_names(h, header, layout) ||
        !gc_buffer_append(copy, gc_lookahead_at(h, header->start), header->next - header->start, h->error) ||
        (!gc_is_line_end((char)copy->data[copy->size - 1]) && !gc_buffer_append(copy, "\n", 1, h->error)))
        return false;
    gc_lookahead_consume_to(h, header->next);
    return true;
}

bool gc_text_read_header(gc_text *text, gc_reader *reader, const gc_mentions *mentions, bool rows,
                         gc_layout *layout, gc_error *error) {
    const gc_header told = text->options.header;
    gc_lookahead h = {.text = text,
                      .reader = reader,
                      .mentions = mentions,

                      .error = error,
                      .on_leading_comment = note_naming_comment};
    for (size_t k = 0; k < GC_COUNT(mentions->names, gc_name); k++)
        h.needs_names |= !GC_ITEMS(mentions->names, gc_name)[k].is_optional;
    h.may_be_flat = !h.needs_names && !rows && !mentions->columns.size && told != GC_HEADER_YES;
    text->point = text->options.decimal_comma ? ',' : '.';

    if (!gc_reader_peek(reader, 1, error) ||
        (*gc_reader_ahead(reader) == '\xEF' && !gc_reader_peek_all(reader, 3, error)))
        return false;
    if (gc_reader_ahead_size(reader) >= 3 && memcmp(gc_reader_ahead(reader), "\xEF\xBB\xBF", 3) == 0)
        gc_reader_consume(reader, 3);

    gc_line first, comment, header = {0};
    if (!gc_lookahead_row(&h, reader->position, true, &first, &comment)) return false;
    if (told != GC_HEADER_NO && mentions->names.size && !find_named_header(&h, first, comment, &header))
        return false;
    const bool is_named = header.exists;
    if (told != GC_HEADER_NO && !is_named && first.exists && !guess_header(&h, &first, &comment, &header))
        return false;

    if (!check_width(&h, header.exists ? &header : &first)) return false;
    text->model = header.exists ? header.row : first.row;
    if (header.exists ? !adopt_header(&h, &header, layout)
                      : first.exists && !check_headerless(&h, &first, &comment))
        return false;
    if (!header.exists) {
        text->dialect = gc_lookahead_dialect(&h, first.delimiter, h.may_be_flat);
        gc_lookahead_consume_to(&h, first.start);
    }
    text->may_be_ragged = text->dialect.delimiter == ' ' && !is_named && (rows || mentions->columns.size);
    if (layout->items) return true;

    // With no rows at all, any column may be named.
    const size_t fields = text->dialect.is_flat ? 1
                          : first.exists        ? text->model.fields
                                                : gc_min(columns_needed(&h), GC_MAX_ROW);
    return gc_layout_add_field(layout, "", 0, (gc_field){.type = text->type, .items = gc_max(fields, 1)},
                               error);
}
