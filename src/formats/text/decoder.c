#include "formats/text/decoder.h"

#include "base/bits.h"
#include "formats/text/header/opening.h"
#include "formats/text/header/recheck.h"
#include "formats/text/project.h"
#include "schema/detect/sniff.h"

#include <stdlib.h>

static bool bind(gc_decoder *self, const gc_use *uses, size_t count, gc_location *locations,
                 size_t *record_size, gc_error *error) {
    gc_text *text = (gc_text *)self;
    const bool ok = gc_text_bind(text, uses, count, locations, error);
    *record_size = text->element_size;
    return ok;
}

// A part of a file may begin just after a blank line.
static void look_back_for_blank_line(gc_text *text, gc_chunk *chunk) {
    char bytes[4096];
    const size_t size = gc_min(sizeof bytes - 1, text->skipped_to - text->skipped_from);
    bytes[size] = '\n';
    if (gc_reader_read_at(&text->input->reader, (uint8_t *)bytes, size, text->skipped_to - size,
                          &chunk->error))
        text->ends_in_blank_line = gc_text_ends_in_blank_line(text, bytes, bytes + size, false);
}

static size_t cut(gc_decoder *self, gc_chunk *chunk) {
    gc_text *text = (gc_text *)self;
    if (self->refuses_blank_lines && chunk->offset == text->skipped_to &&
        text->skipped_from < text->skipped_to)
        look_back_for_blank_line(text, chunk);
    gc_text_state(chunk)->starts_mid_line = text->is_mid_line;
    gc_text_state(chunk)->follows_blank_line = text->ends_in_blank_line;
    gc_text_check_guesses(text, chunk);
    if (chunk->is_last) return chunk->size;
    chunk->bytes[chunk->size] = '\n';
    const char *start = (const char *)chunk->bytes;
    const size_t size = gc_text_cut(text, start, start + chunk->size, &text->is_mid_line);
    if (self->refuses_blank_lines)
        text->ends_in_blank_line =
            gc_text_ends_in_blank_line(text, start, start + size, text->ends_in_blank_line);
    return size;
}

static void decode(const gc_decoder *self, gc_chunk *chunk) {
    chunk->bytes[chunk->size] = '\n';
    gc_text_parse((const gc_text *)self, chunk);
    if (chunk->precedes_long_row && chunk->error.code == GC_OK) {
        gc_error_set(&chunk->error, GC_BAD_DATA, GC_LONG_ROW);
        chunk->error_at = (const char *)chunk->bytes + chunk->size;
    }
}

static void encode(const gc_decoder *self, gc_chunk *chunk, gc_picked picked, char separator,
                   gc_buffer *encoded) {
    gc_text_encode((const gc_text *)self, chunk, picked, separator != '\0', encoded);
}

static void project(const gc_decoder *self, gc_chunk *chunk, gc_picked picked,
                    const gc_projection *projection, char separator, gc_buffer *encoded) {
    gc_text_project((const gc_text *)self, chunk, picked, projection, separator, encoded);
}

static bool finish(gc_decoder *self, const gc_chunk *chunk, gc_error *error) {
    return gc_text_finish((gc_text *)self, chunk, error);
}

// Each read begins one byte early, to see whether a line ends just before the offset.
static bool find_line_start(const gc_reader *reader, uint64_t *offset, gc_error *error) {
    const uint64_t end = reader->source->size;
    uint8_t bytes[16384];
    for (; *offset < end; *offset += sizeof bytes - 1) {
        const size_t size = gc_min(sizeof bytes, end - *offset + 1);
        if (!gc_reader_read_at(reader, bytes, size, *offset - 1, error)) return false;
        for (size_t k = 0; k + 1 < size; k++) {
            if (bytes[k] != '\n' && (bytes[k] != '\r' || bytes[k + 1] == '\n')) continue;
            *offset += k;
            return true;
        }
    }
    *offset = end;
    return true;
}

static void skip(gc_decoder *self, uint64_t from, uint64_t to) {
    gc_text *text = (gc_text *)self;
    text->skipped_from = from;
    text->skipped_to = to;
    text->is_mid_line = false;
}

static void release_chunk_state(void *state) {
    gc_buffer_release(&((gc_text_chunk *)state)->spans);
}

static void close_text(gc_decoder *self) {
    gc_text *text = (gc_text *)self;
    gc_layout_release(&self->packed);
    gc_buffer_release(&text->opening);
    gc_buffer_release(&text->missing_values);
    gc_buffer_release(&text->uses);
    gc_buffer_release(&text->columns);
    free(text);
}

const gc_decoder_methods gc_text_methods = {
    sizeof(gc_text_chunk), bind,      cut, decode, NULL, encode, project, finish, find_line_start, skip,
    release_chunk_state,   close_text};

gc_text *gc_text_open_decoder(gc_input *input, const gc_open_request *request, bool is_guess,
                              gc_error *error) {
    gc_text *text = gc_allocate(1, sizeof *text, error);
    if (!text) return NULL;
    gc_field field =
        request->type ? gc_layout_item(request->type, 0) : (gc_field){.type = GC_NUMBER, .items = 1};
    field.name = NULL;
    *text = (gc_text){.decoder.methods = &gc_text_methods,
                      .options = request->options->text,
                      .input = input,
                      .is_replaced = request->options->is_replaced,
                      .point = request->options->text.decimal_comma ? ',' : '.',
                      .may_be_binary_until = is_guess ? input->reader.position + GC_SNIFFED_BYTES : 0,
                      .type = field.type,
                      .written_as = field,
                      .lines = request->lines_skipped};
    input->decoder = &text->decoder;
    if (!gc_text_read_opening(text, input, request, error)) return NULL;

    if (field.type == GC_NUMBER) field.type = GC_F64;
    text->decoder.packed.row = text->dialect.is_flat ? 0 : gc_text_width(text);
    return gc_layout_add_field(&text->decoder.packed, "", 0, field, error) ? text : NULL;
}
