// What can be said of a chunk only in order: the line of its error.
#include "format/text/text.h"

#include "base/bits.h"

#include <inttypes.h>

// Not counting the lines that were skipped.
static uint64_t line_of(const gc_text *text, const gc_chunk *chunk, const char *at) {
    return text->lines + gc_count_lines((const char *)chunk->bytes, at) + 1;
}

static bool add_skipped_lines(const gc_text *text, uint64_t *lines, gc_error *error) {
    char bytes[16384], last = '\0';
    for (uint64_t offset = text->skipped_from; offset < text->skipped_to; offset += sizeof bytes) {
        const size_t size = gc_min(sizeof bytes, text->skipped_to - offset);
        if (!gc_reader_read_at(&text->input->reader, (uint8_t *)bytes, size, offset, error)) return false;
        const bool splits_line_end = last == '\r' && bytes[0] == '\n';
        *lines += gc_count_lines(bytes, bytes + size) - splits_line_end;
        last = bytes[size - 1];
    }
    return true;
}

// Only the first row can be a header, a title or a line of units that was taken for data.
static void advise_on_first_row(const gc_text *text, gc_error *error) {
    if (!text->has_header && error->cause == GC_NOT_NUMBERS)
        gc_error_append(error, "; for a header add --header, for a title --skip-lines");
    if (text->has_header && text->first_row_may_be_units)
        gc_error_append(error, "; if this row holds units or a count, add --header-lines %" PRIu64,
                        gc_max(text->options.header_lines, 1) + 1);
}

static bool fail_at_line(const gc_text *text, const gc_chunk *chunk, gc_error *error) {
    gc_error cause = chunk->error;
    if (chunk->offset + (uint64_t)(chunk->error_at - (const char *)chunk->bytes) < text->first_row_end)
        advise_on_first_row(text, &cause);
    uint64_t line = line_of(text, chunk, chunk->error_at);
    return add_skipped_lines(text, &line, error) &&
           gc_error_wrap(error, &cause, "%s:%" PRIu64 ": ", gc_input_name(text->input), line);
}

bool gc_text_finish(gc_text *text, const gc_chunk *chunk, gc_error *error) {
    if (chunk->error.code != GC_OK) return fail_at_line(text, chunk, error);
    text->lines += gc_text_state(chunk)->lines;
    return true;
}
