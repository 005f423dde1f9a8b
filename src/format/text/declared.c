#include "format/text/declared.h"

#include "base/bits.h"
#include "format/text/decoder.h"

#include <inttypes.h>

// Lines that are not blank.
typedef struct {
    uint64_t seen;
    bool is_in_row;
} row_count;

typedef struct {
    gc_text text;
    gc_decoder_methods methods; // those of text, but for the three below
    row_count rows;             // up to the last cut
    uint64_t rows_after;
} declared;

static bool is_space(char byte) {
    return byte == ' ' || byte == '\t' || byte == '\0' || gc_is_line_end(byte);
}

// Goes on until the count has reached `most` and that row has ended, and returns the place.
static const char *count_rows(row_count *count, const char *at, const char *end, uint64_t most) {
    for (const char *feed = at; at < end && (count->is_in_row || count->seen < most);) {
        if (!count->is_in_row && is_space(*at)) {
            at++;
            continue;
        }
        count->seen += !count->is_in_row;
        if (feed <= at && !(feed = memchr(at, '\n', (size_t)(end - at)))) feed = end;
        const char *lone_return = memchr(at, '\r', (size_t)(feed - at)),
                   *line_end = lone_return ? lone_return : feed;
        count->is_in_row = line_end == end;
        at = gc_past_line_end(line_end, end);
    }
    return at;
}

static bool count_skipped_rows(const gc_text *text, row_count *rows, gc_error *error) {
    char bytes[16384];
    for (uint64_t offset = text->skipped_from; offset < text->skipped_to; offset += sizeof bytes) {
        const size_t size = gc_min(sizeof bytes, text->skipped_to - offset);
        if (!gc_reader_read_at(&text->input->reader, (uint8_t *)bytes, size, offset, error)) return false;
        count_rows(rows, bytes, bytes + size, GC_UNLIMITED);
    }
    return true;
}

static size_t cut(gc_decoder *self, gc_chunk *chunk) {
    const gc_text *text = (gc_text *)self;
    row_count *rows = &((declared *)self)->rows;
    const size_t size = gc_text_methods.cut(self, chunk);
    const char *start = (const char *)chunk->bytes;
    if (rows->seen == 0 && !count_skipped_rows(text, rows, &chunk->error)) return size;
    const char *rest = count_rows(rows, start, start + size, text->input->promised);
    count_rows(rows, rest, start + size, GC_UNLIMITED);
    gc_text_state(chunk)->declared_size = (size_t)(rest - start);
    gc_text_state(chunk)->rows_seen = rows->seen;
    return size;
}

static void check_count(const declared *self, gc_chunk *chunk) {
    const gc_input *input = self->text.input;
    const uint64_t seen = gc_text_state(chunk)->rows_seen, wanted = input->promised + self->rows_after;
    if (seen > wanted) gc_input_fail_excess(input, "lines", &chunk->error);
    if (!chunk->is_last || chunk->offset + chunk->size >= input->stop || seen >= wanted) return;
    if (seen < input->promised) gc_input_fail_cut_short(input, seen, &chunk->error);
    gc_error_set(&chunk->error, GC_BAD_DATA,
                 "%s: the header promises %" PRIu64 " more rows than the file has; copy or save it again",
                 gc_input_name(input), wanted - seen);
}

static void decode(const gc_decoder *self, gc_chunk *chunk) {
    const size_t size = chunk->size;
    chunk->size = gc_min(size, gc_text_state(chunk)->declared_size);
    gc_text_methods.decode(self, chunk);
    chunk->size = size;
    if (chunk->error.code == GC_OK) check_count((const declared *)self, chunk);
}

// Lines that are copied for another format get its separator in place of their blanks.
static void encode(const gc_decoder *self, gc_chunk *chunk, gc_picked picked, char separator,
                   gc_buffer *encoded) {
    gc_text_methods.encode(self, chunk, picked, separator, encoded);
    if (!separator || separator == ' ') return;
    char *start = (char *)encoded->data, *out = start;
    bool follows_blank = false;
    for (const char *at = start; at < start + encoded->size; at++) {
        const char byte = *at;
        const bool is_blank = byte == ' ' || byte == '\t';
        if (!is_blank && follows_blank && !gc_is_line_end(byte) && out > start && !gc_is_line_end(out[-1]))
            *out++ = separator;
        if (!is_blank) *out++ = byte;
        follows_blank = is_blank;
    }
    encoded->size = (size_t)(out - start);
}

bool gc_text_open_declared(gc_input *input, const gc_open_request *request, uint64_t lines, uint64_t count,
                           uint64_t rows_after, gc_error *error) {
    declared *self = gc_allocate(1, sizeof *self, error);
    if (!self) return false;
    gc_text *text = &self->text;
    *text = (gc_text){.decoder.methods = &self->methods,
                      .options.isa = request->options->text.isa,
                      .dialect = gc_make_dialect(' ', '\0', '\0', false),
                      .point = '.',
                      .type = GC_OPAQUE,
                      .input = input,
                      .has_header = true,
                      .model = {.fields = input->layout.items, .filled = input->layout.items},
                      .is_declared = true,
                      .lines = request->lines_skipped + lines};
    self->rows_after = rows_after;
    self->methods = gc_text_methods;
    self->methods.cut = cut;
    self->methods.decode = decode;
    self->methods.encode = encode;
    input->decoder = &text->decoder;
    input->promised = count;
    return gc_layout_nest(&text->decoder.packed, "", &input->layout, 0, error);
}

bool gc_text_skip_rows(gc_reader *reader, uint64_t rows, uint64_t *lines, bool *is_whole, gc_error *error) {
    enum { STEP = 64 << 10 };
    row_count count = {0};
    for (bool follows_return = false; count.is_in_row || count.seen < rows;) {
        if (!gc_reader_ahead_size(reader) && !gc_reader_peek(reader, STEP, error)) return false;
        if (gc_reader_is_exhausted(reader)) break;
        const char *start = gc_reader_ahead(reader);
        const char *end = count_rows(&count, start, start + gc_reader_ahead_size(reader), rows);
        *lines += gc_count_lines(start, end) - (follows_return && *start == '\n');
        follows_return = end[-1] == '\r';
        gc_reader_consume(reader, (size_t)(end - start));
    }
    *is_whole = count.seen == rows;
    return true;
}
