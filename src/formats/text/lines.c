// An element is the span of its row, so a chunk needs no state of its own.
#include "formats/text/lines.h"

#include "base/bits.h"
#include "formats/text/decoder.h"
#include "formats/text/header/recheck.h"
#include "schema/detect/sniff.h"
#include "schema/output.h"

#include <inttypes.h>
#include <stdlib.h>

typedef struct {
    gc_decoder decoder;
    const gc_input *input;
    gc_text_options options;
    gc_dialect dialect; // with no quote, unless it is a table
    bool has_columns;   // so a blank line or a comment can't be a row
    bool is_replaced;
    gc_buffer header;
} lines;

// Finds rows in text that a line feed follows. Each character's next place is remembered, so that memchr
// passes over the text once for each.
typedef struct {
    const gc_dialect *dialect;
    const char *end, *feed, *carriage_return, *quote;
} splitter;

static const char *find(char wanted, const char *start, const char *end) {
    const char *found = wanted ? memchr(start, wanted, (size_t)(end - start)) : NULL;
    return found ? found : end;
}

static splitter split(const gc_dialect *dialect, const char *start, const char *end) {
    return (splitter){dialect, end, find('\n', start, end), find('\r', start, end),
                      find(dialect->quote, start, end)};
}

static gc_row next_row(splitter *s, const char *at) {
    if (s->feed < at) s->feed = find('\n', at, s->end);
    if (s->carriage_return < at) s->carriage_return = find('\r', at, s->end);
    if (s->quote < at) s->quote = find(s->dialect->quote, at, s->end);
    const char *line_end = s->feed < s->carriage_return ? s->feed : s->carriage_return;
    if (s->quote < line_end && !gc_is_comment(s->dialect, at))
        return gc_split_row(s->dialect, at, s->end, NULL, 0, NULL);
    return (gc_row){.next = gc_past_line_end(line_end, s->end)};
}

// A carriage return at the very end may be half of a line end.
static bool is_whole(const gc_row *row, const char *end) {
    return row->next < end || (!row->has_open_quote && end[-1] == '\n');
}

static bool is_comment(const lines *self, const char *start, const char *end) {
    return gc_is_comment(&self->dialect, start) &&
           (self->options.has_comment ||
            (self->has_columns && find(self->dialect.delimiter, start, end) == end));
}

static bool is_blank(const lines *self, const char *start, const char *end) {
    return self->has_columns && gc_is_blank_line(start) && find(self->dialect.delimiter, start, end) == end;
}

static bool fail_at(const lines *self, uint64_t offset, const char *fault, gc_error *error) {
    return gc_fail(error, GC_BAD_DATA, "%s: byte %" PRIu64 ": %s", gc_input_name(self->input), offset, fault);
}

// What is wrong with it, or NULL.
static const char *find_fault(const lines *self, const gc_row *row) {
    if (row->has_quoted_break && self->options.refuse_quoted_breaks)
        return "a quoted line break could be taken for the start of a part; run without --shard";
    if (row->has_open_quote || row->has_stray_quote)
        return "a quote in this row is never closed; close it or double it, or if quotes are ordinary "
               "characters add --quote ''";
    return NULL;
}

static bool bind(gc_decoder *decoder, const gc_use *uses, size_t count, gc_location *locations,
                 size_t *record_size, gc_error *error) {
    (void)decoder, (void)uses, (void)count, (void)locations, (void)error;
    *record_size = sizeof(gc_span);
    return true;
}

static size_t cut(gc_decoder *decoder, gc_chunk *chunk) {
    if (chunk->is_last) return chunk->size;
    chunk->bytes[chunk->size] = '\n';
    const char *start = (const char *)chunk->bytes, *end = start + chunk->size, *at = start;
    splitter s = split(&((const lines *)decoder)->dialect, start, end);
    const char *feed = memrchr(start, '\n', (size_t)(s.quote - start));
    if (feed) at = feed + 1;
    for (gc_row row; at < end && (row = next_row(&s, at), is_whole(&row, end));)
        at = row.next;
    return (size_t)(at - start);
}

static void decode(const gc_decoder *decoder, gc_chunk *chunk) {
    const lines *self = (const lines *)decoder;
    chunk->bytes[chunk->size] = '\n';
    const char *start = (const char *)chunk->bytes, *end = start + chunk->size, *at = start, *fault = NULL;
    splitter s = split(&self->dialect, start, end);
    chunk->decoded.size = 0;
    for (gc_row row; at < end; at = row.next) {
        row = next_row(&s, at);
        const bool is_passed_over = self->dialect.comment && is_comment(self, at, row.next);
        fault = is_passed_over && self->is_replaced
                    ? "replacing the file would lose this comment; give the output another name"
                    : find_fault(self, &row);
        if (fault) break;
        if (is_passed_over || is_blank(self, at, row.next)) continue;
        const gc_span span = {(uint32_t)(at - start), (uint32_t)(row.next - at)};
        if (!gc_buffer_append(&chunk->decoded, &span, sizeof span, &chunk->error)) break;
    }
    chunk->elements = chunk->decoded.data;
    chunk->count = GC_COUNT(chunk->decoded, gc_span);
    if (fault || chunk->precedes_long_row)
        fail_at(self, chunk->offset + (uint64_t)(at - start), fault ? fault : GC_LONG_ROW, &chunk->error);
}

static bool append(const gc_chunk *from, size_t first, size_t count, gc_chunk *to, gc_error *error) {
    const gc_span *spans = (const gc_span *)(const void *)from->elements + first, last = spans[count - 1];
    const size_t size = last.start + last.length - spans->start, before = to->storage.size;
    if (before + size > UINT32_MAX)
        return gc_fail(error, GC_BAD_DATA, "the rows of text in one chunk pass 4 GiB; lower --chunk-size");
    if (!gc_buffer_append(&to->storage, from->bytes + spans->start, size, error) ||
        !gc_buffer_append(&to->decoded, spans, count * sizeof *spans, error))
        return false;
    gc_span *copies = GC_ITEMS(to->decoded, gc_span) + GC_COUNT(to->decoded, gc_span) - count;
    for (size_t k = 0; k < count; k++)
        copies[k].start += (uint32_t)before - spans->start;
    to->bytes = to->storage.data;
    to->size = to->storage.size;
    to->elements = to->decoded.data;
    return true;
}

static void encode(const gc_decoder *decoder, gc_chunk *chunk, gc_picked picked, char separator,
                   gc_buffer *encoded) {
    (void)decoder, (void)separator;
    gc_error error = {0};
    if (gc_buffer_reserve(encoded, chunk->size + 1, &error))
        gc_text_copy_spans(chunk, (const gc_span *)(const void *)chunk->elements, picked, false, encoded);
    else
        gc_chunk_fail(chunk, &error);
}

static bool find_boundary(const gc_reader *reader, uint64_t *offset, gc_error *error) {
    return gc_text_methods.find_boundary(reader, offset, error);
}

static void close_lines(gc_decoder *decoder) {
    gc_buffer_release(&((lines *)decoder)->header);
    free(decoder);
}

static bool format_header(const gc_output *output, uint64_t count, gc_buffer *header, gc_error *error) {
    (void)count;
    const gc_buffer *own = &((const lines *)output->input->decoder)->header;
    return !output->has_values || !own->size || gc_buffer_append(header, own->data, own->size, error);
}

static const gc_format lines_format = {
    .name = "text",
    .extensions = {"txt"},
    .takes_text_options = true,
    .writer = &(const gc_writer){.is_text = true, .format_header = format_header}};

// --- The header ---

// Its size is 0 at the end of the input.
static bool peek_row(const lines *self, gc_reader *reader, gc_row *row, size_t *size, gc_error *error) {
    for (size_t wanted = 1; wanted <= 2 * (size_t)GC_MAX_ROW; wanted = 2 * *size + GC_SNIFFED_BYTES) {
        if (!gc_reader_peek(reader, wanted, error)) return false;
        const char *start = gc_reader_ahead(reader), *end = start + gc_reader_ahead_size(reader);
        splitter s = split(&self->dialect, start, end);
        *row = next_row(&s, start);
        *size = (size_t)(row->next - start);
        if (reader->has_ended || is_whole(row, end)) return true;
    }
    return fail_at(self, reader->position, GC_LONG_ROW, error);
}

static bool add_to_header(lines *self, gc_reader *reader, size_t size, gc_error *error) {
    const char *start = gc_reader_ahead(reader);
    gc_reader_consume(reader, size);
    return gc_buffer_append(&self->header, start, size, error);
}

static void set_delimiter(lines *self, char delimiter) {
    self->dialect = gc_make_dialect(delimiter, self->dialect.comment, self->dialect.quote, false);
}

// Excel's line for the separator, comments and blank lines above the names are copied with them.
static bool find_names(lines *self, gc_reader *reader, gc_error *error) {
    self->has_columns = true;
    for (bool is_first = true;; is_first = false) {
        gc_row row;
        size_t size;
        if (!peek_row(self, reader, &row, &size, error)) return false;
        const char *start = gc_reader_ahead(reader), *end = start + size, *delimiter = "\t;,";
        const char declared = (char)(is_first ? gc_declared_separator(start, self->dialect.quote) : '\0');
        if (!self->options.delimiter) self->options.delimiter = declared;
        while (delimiter[1] && find(*delimiter, start, end) == end)
            delimiter++;
        set_delimiter(self, (char)(self->options.delimiter ? self->options.delimiter : *delimiter));
        if (!size || !(declared || is_comment(self, start, end) || is_blank(self, start, end))) {
            self->has_columns = gc_split_row(&self->dialect, start, end, NULL, 0, NULL).fields > 1;
            return true;
        }
        if (self->header.size > GC_MAX_ROW)
            return fail_at(self, reader->position,
                           "the comments above the header pass the limit of 64 MiB; use --skip-lines", error);
        if (!add_to_header(self, reader, size, error)) return false;
    }
}

static bool read_header(lines *self, gc_reader *reader, gc_error *error) {
    for (uint64_t left = gc_max(self->options.header_lines, 1); left && !gc_reader_is_exhausted(reader);
         left--) {
        gc_row row;
        size_t size;
        if (!peek_row(self, reader, &row, &size, error)) return false;
        const char *fault = find_fault(self, &row);
        if (fault) return fail_at(self, reader->position, fault, error);
        if (!add_to_header(self, reader, size, error) ||
            (size && !gc_is_line_end(row.next[-1]) && !gc_buffer_append(&self->header, "\n", 1, error)))
            return false;
    }
    return true;
}

bool gc_lines_open(gc_input *input, const gc_open_request *request, gc_error *error) {
    static const gc_decoder_methods methods = {.bind = bind,
                                               .cut = cut,
                                               .decode = decode,
                                               .append = append,
                                               .encode = encode,
                                               .find_boundary = find_boundary,
                                               .close = close_lines};
    const gc_input_options *options = request->options;
    const gc_text_options *text = &options->text;
    const bool is_table = gc_is_spreadsheet_name(options->path);
    gc_reader *reader = &input->reader;
    lines *self = gc_allocate(1, sizeof *self, error);
    if (!self) return false;
    *self = (lines){
        .decoder.methods = &methods, .input = input, .options = *text, .is_replaced = options->is_replaced};
    if (is_table) self->dialect = gc_make_dialect(',', gc_comment_of(text), gc_quote_of(text), false);
    input->decoder = &self->decoder;
    input->format = &lines_format;

    const gc_text guess = {.input = input,
                           .may_be_binary_until = options->format ? 0 : reader->position + GC_SNIFFED_BYTES};
    const gc_buffer *skipped = request->skipped;
    return gc_text_check_not_binary(&guess, gc_reader_ahead(reader), gc_reader_ahead_size(reader),
                                    reader->position, error) &&
           (!skipped->size || gc_buffer_append(&self->header, skipped->data, skipped->size, error)) &&
           gc_sniff_await_magic(reader, GC_BYTE_ORDER_MARK, error) &&
           (!gc_sniff_starts_with(reader, GC_BYTE_ORDER_MARK) ||
            add_to_header(self, reader, strlen(GC_BYTE_ORDER_MARK), error)) &&
           (!is_table || find_names(self, reader, error)) &&
           (text->header != GC_HEADER_YES || read_header(self, reader, error)) &&
           gc_layout_add_field(&input->layout, "", 0, (gc_field){.type = GC_OPAQUE, .items = 1}, error);
}
