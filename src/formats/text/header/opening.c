#include "formats/text/header/opening.h"

#include "base/bits.h"
#include "formats/text/header/classify.h"
#include "formats/text/header/names.h"
#include "formats/text/header/recheck.h"
#include "formats/text/header/rules.h"
#include "schema/detect/sniff.h"

#include <stdlib.h>

// What a file says of itself at its start: a byte-order mark, its separator, or that it is a VCF. Moves
// *place past what is not a line of the text.
static bool read_declarations(gc_lookahead *h, uint64_t *place) {
    gc_text *text = h->text;
    gc_reader *reader = h->reader;
    if (!gc_sniff_await_magic(reader, GC_BYTE_ORDER_MARK, h->error)) return false;
    const size_t mark = gc_sniff_starts_with(reader, GC_BYTE_ORDER_MARK) ? strlen(GC_BYTE_ORDER_MARK) : 0;
    *place = reader->position + mark;
    if (!gc_reader_peek_all(reader, mark + 1, h->error) ||
        !gc_text_check_not_binary(text, gc_reader_ahead(reader), gc_reader_ahead_size(reader),
                                  reader->position, h->error))
        return false;
    // Any other line may be endless.
    if (!strchr("#sS\"", *gc_lookahead_at(h, *place))) return true;
    gc_line first;
    if (!gc_lookahead_line(h, *place, '\0', true, &first)) return false;
    text->may_hold_tab_until = 0; // the line will be judged again
    text->is_vcf = strncmp(gc_lookahead_at(h, *place), "##fileformat=", strlen("##fileformat=")) == 0;
    const char separator =
        gc_declared_separator(gc_lookahead_at(h, first.start), gc_quote_of(&text->options));
    if (separator) *place = first.next;
    if (!text->options.delimiter) text->options.delimiter = separator;
    return true;
}

static void set_model(gc_text *text, const gc_row *model) {
    text->model = *model;
    text->blank_is_missing = false;
    for (size_t k = 0; k < text->options.missing_count; k++)
        text->blank_is_missing |= !text->dialect.is_flat && model->fields == 1 && !*text->options.missing[k];
}

// A title or an unusual separator is as likely a cause as a wrong $k.
static bool check_width(gc_lookahead *h, const gc_line *model) {
    const size_t fields = model->row.fields, needed = h->references->width;
    return !model->exists || needed <= fields || model->row.has_open_quote ||
           GC_FAIL_AT(h, model, GC_BAD_REQUEST,
                      "'%s' has fields up to $%zu, but $%zu is tested; correct that, give the --delimiter, "
                      "or pass over a title with --skip-lines",
                      gc_line_show(h, model).text, fields, needed);
}

// Goes on from `end`, and keeps what lies between `start` and there for the output.
static bool copy_opening(gc_lookahead *h, uint64_t start, uint64_t end) {
    gc_buffer *copy = &h->text->opening;
    if (gc_text_keeps_preamble(h->text)) start = h->reader->position;
    if (start < end && !gc_buffer_append(copy, gc_lookahead_at(h, start), end - start, h->error))
        return false;
    gc_lookahead_consume_to(h, end);
    const bool is_unfinished =
        copy->size && gc_reader_is_exhausted(h->reader) && !gc_is_line_end((char)copy->data[copy->size - 1]);
    h->text->header_end += is_unfinished && h->text->header_end == copy->size && h->text->has_header;
    if (!gc_buffer_append(copy, "\n", 1, h->error)) return false;
    copy->size -= !is_unfinished;
    return true;
}

static bool check_quotes(const gc_lookahead *h, const gc_line *l) {
    gc_row row = l->row;
    row.next = gc_lookahead_at(h, l->next);
    gc_error problem = {0};
    return gc_text_check_quotes(h->text, gc_lookahead_at(h, l->start), &row, &problem) ||
           gc_error_wrap(h->error, &problem, "%s:%" PRIu64 ": ", gc_reader_name(h->reader),
                         gc_line_number(h, l));
}

static bool find_header_end(gc_lookahead *h, const gc_line *header, uint64_t *end) {
    const uint64_t wanted = h->text->options.header_lines;
    *end = header->next;
    for (uint64_t lines = 1; lines < wanted; lines++) {
        gc_line l;
        if (!gc_lookahead_line(h, *end, header->delimiter, false, &l)) return false;
        if (!l.exists)
            return GC_FAIL_AT(h, header, GC_BAD_DATA,
                              "the input ends after %" PRIu64 " of this header's %" PRIu64
                              " lines; lower --header-lines",
                              lines, wanted);
        if (!l.is_comment && !check_quotes(h, &l)) return false;
        *end = l.next;
    }
    return true;
}

// Semicolons are the separator, unless commas would split the line and the next one evenly too.
static bool check_separator(gc_lookahead *h, const gc_line *model) {
    if (model->delimiter != ';' || h->text->options.delimiter || h->text->point == ',' ||
        h->text->dialect.is_flat)
        return true;
    gc_line by_commas = *model, next;
    gc_line_split(h, &by_commas, ',');
    if (by_commas.row.fields == 1) return true;
    return gc_lookahead_row_under(h, &by_commas, model->next, &next) &&
           ((next.exists && !gc_row_fits(&next.row, &by_commas.row)) ||
            GC_FAIL_AT(h, model, GC_BAD_DATA,
                       "'%s' could be split at ';' or at ','; give the --delimiter, or --decimal-comma",
                       gc_line_show(h, model).text));
}

static bool adopt_header(gc_lookahead *h, gc_line header, gc_layout *layout) {
    gc_text *text = h->text;
    text->has_header = true;
    text->dialect = gc_lookahead_dialect(h, header.delimiter, false);
    set_model(text, &header.row);
    uint64_t end;
    gc_line first;
    if (!check_quotes(h, &header) || !find_header_end(h, &header, &end) ||
        !gc_find_row_under_header(h, &header, end, &first))
        return false;
    // savetxt leaves the header as it was typed, so blanks there say nothing about the rows.
    const bool has_own_separator = header.is_comment && header.delimiter == ' ' && first.exists;
    if (has_own_separator && !gc_lookahead_line(h, first.start, '\0', false, &first)) return false;
    text->dialect = gc_lookahead_dialect(h, (has_own_separator ? first : header).delimiter, false);
    text->first_row_end = first.next;
    text->first_row_may_be_units =
        !gc_line_has_number(h, &first) || (header.row.filled > 1 && gc_line_is_lone_integer(h, &first));
    text->rows_start_with_words = gc_line_first_kind(h, &first) == GC_WORD_CELL || !first.exists;
    text->has_row_names = gc_line_has_row_name(h, &header, &first);
    set_model(text, text->has_row_names ? &first.row : &header.row);
    if (text->has_row_names &&
        !gc_layout_add_field(layout, "", 0, (gc_field){.type = text->type, .items = 1}, h->error))
        return false;

    const uint64_t copied_from = gc_text_keeps_preamble(text) ? h->reader->position : header.start;
    text->header_start = text->opening.size + (header.start - copied_from);
    text->header_end = text->opening.size + (end - copied_from);
    text->header_delimiter = header.delimiter;
    const char *names = gc_lookahead_at(h, header.start), *names_end = gc_lookahead_at(h, header.next);
    while (gc_is_line_end(names_end[-1]))
        names_end--;
    if (header.row.filled > 1) text->names_length = (size_t)(names_end - names);
    return check_width(h, text->has_row_names ? &first : &header) && gc_line_add_names(h, &header, layout) &&
           copy_opening(h, header.start, gc_text_keeps_preamble(text) ? first.start : end);
}

static bool adopt_first_row(gc_lookahead *h, const gc_line *first) {
    gc_text *text = h->text;
    const bool is_one_column = (h->name_count == 1 || text->options.is_one_name) && first->row.fields == 1 &&
                               !text->options.delimiter;
    text->dialect =
        gc_lookahead_dialect(h, (char)(is_one_column ? GC_NO_DELIMITER : first->delimiter), h->may_be_flat);
    text->first_row_end = first->next;
    text->rows_start_with_words = gc_line_first_kind(h, first) == GC_WORD_CELL;
    text->may_start_with_count = text->options.header == GC_HEADER_GUESS && gc_line_is_lone_integer(h, first);
    set_model(text, &first->row);
    return check_separator(h, first) && check_width(h, first) && copy_opening(h, first->start, first->start);
}

static bool read_opening(gc_lookahead *h, bool rows, gc_layout *layout) {
    gc_text *text = h->text;
    uint64_t place;
    gc_top_lines top;
    if (!read_declarations(h, &place) || !gc_find_header(h, place, &top) ||
        !(top.is_named || check_separator(h, &top.header)) ||
        !(top.header.exists ? adopt_header(h, top.header, layout) : adopt_first_row(h, &top.first)))
        return false;
    text->may_be_ragged = text->dialect.delimiter == ' ' && !top.is_named && !h->name_count &&
                          !text->options.is_one_name && !h->references->has_vectors &&
                          !text->may_start_with_count && (rows || h->references->width);
    text->decoder.skips_blank_lines =
        !text->dialect.is_flat && text->model.fields == 1 && !text->blank_is_missing;
    if (layout->items) return true;

    // With no rows at all, any column may be named.
    const size_t fields = text->dialect.is_flat ? 1
                          : top.first.exists    ? text->model.fields
                                                : gc_min(gc_max(gc_max(h->references->width, h->name_count),
                                                                2 * (size_t)h->references->has_vectors),
                                                         GC_MAX_ROW);
    return gc_layout_add_field(layout, "", 0, (gc_field){.type = text->type, .items = gc_max(fields, 1)},
                               h->error);
}

bool gc_text_read_opening(gc_text *text, gc_input *input, const gc_open_request *request, gc_error *error) {
    const gc_references *references = request->references;
    const size_t names = GC_COUNT(references->names, gc_name);
    const bool rows = request->options->rows;
    gc_lookahead h = {.text = text,
                      .reader = &input->reader,
                      .references = references,
                      .name_count = request->name_count,
                      .is_found = gc_allocate(names, sizeof(bool), error),
                      .error = error};
    for (size_t k = 0; k < names; k++)
        h.needed_names += !GC_ITEMS(references->names, gc_name)[k].is_optional;
    h.may_be_flat = !h.needed_names && !rows && !references->width && !references->has_vectors &&
                    text->options.header != GC_HEADER_YES;
    const gc_buffer *skipped = request->skipped;
    const bool ok =
        h.is_found &&
        (!skipped->size || gc_buffer_append(&text->opening, skipped->data, skipped->size, error)) &&
        read_opening(&h, rows, &input->layout);
    free(h.is_found);
    return ok;
}
