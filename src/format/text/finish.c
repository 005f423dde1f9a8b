// What can be said of a chunk only in order: its line numbers, and what its rows mean for those before.
#include "format/text/text.h"

#include "base/bits.h"
#include "format/text/dates.h"

#include <inttypes.h>
#include <stdio.h>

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

// Blank lines after the last row are no gap.
static bool warn_of_gap(gc_text *text, const gc_chunk *chunk, gc_error *error) {
    const gc_text_chunk *state = gc_text_state(chunk);
    size_t rows_after = chunk->count;
    if (!text->gap_line && state->gap) {
        text->gap_line = line_of(text, chunk, state->gap);
        rows_after -= gc_min(rows_after, state->rows_before_gap);
    }
    if (!text->gap_line || !rows_after) return true;
    text->decoder.warns_of_gaps = false;
    if (!add_skipped_lines(text, &text->gap_line, error)) return false;
    gc_warn(text->input->warnings,
            "%s:%" PRIu64
            ": blank lines among the rows are passed over; add --na '' if they are missing values",
            gc_input_name(text->input), text->gap_line);
    return true;
}

static void warn_of_count_line(gc_text *text, const gc_chunk *chunk) {
    if (text->rows + chunk->count < 2) return;
    const gc_span second = GC_ITEMS(gc_text_state(chunk)->spans, const gc_span)[1 - text->rows];
    const char *start = (const char *)chunk->bytes + second.start;
    if (gc_split_row(&text->dialect, start, (const char *)chunk->bytes + chunk->size, NULL, 0, NULL).fields >
        1)
        gc_warn(text->input->warnings,
                "%s:%" PRIu64 ": a lone integer above rows of several fields is taken as a row; if it is a "
                              "count, pass over it with --skip-lines",
                gc_input_name(text->input), text->lone_integer_line);
    text->lone_integer_line = 0;
}

// Only the first rows are looked at, so that the rest cost nothing.
static void warn_of_dates(gc_text *text, const gc_chunk *chunk) {
    enum { ROWS_SEEN = 100 };
    const char *bytes = (const char *)chunk->bytes;
    for (size_t k = 0; k < chunk->count && text->rows + k < ROWS_SEEN && !text->has_warned_of_dates; k++) {
        const gc_span row = GC_ITEMS(gc_text_state(chunk)->spans, const gc_span)[k];
        gc_shown date;
        if (!gc_find_unsortable_date(text, bytes + row.start, bytes + chunk->size, &date)) continue;
        gc_warn(text->input->warnings,
                "%s: text is ordered byte by byte, which suits dates such as 2024-01-31 but not '%s'; spell "
                "them all that way",
                gc_input_name(text->input), date.text);
        text->has_warned_of_dates = true;
    }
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
    if (text->decoder.warns_of_gaps && !warn_of_gap(text, chunk, error)) return false;
    if (text->lone_integer_line) warn_of_count_line(text, chunk);
    if (chunk->error.code != GC_OK) return fail_at_line(text, chunk, error);
    warn_of_dates(text, chunk);
    text->lines += gc_text_state(chunk)->lines;
    text->rows += chunk->count;
    return true;
}
