// Scans the header of a point cloud: lines of words, which stay ahead in the reader until all are read. It
// waits for no more of a stream than it must, so that a probe doesn't hold up other formats.
#pragma once
#include "schema/input.h"

enum { GC_MAX_POINTS_HEADER = 1 << 20 };

// A stretch of the header. It holds offsets, since the look ahead moves as it grows.
typedef struct {
    size_t start, end;
} gc_word;

typedef struct {
    gc_reader *reader;
    const char *format; // for messages
    gc_error *error;
    size_t at;
    uint64_t lines;            // before this one
    bool has_run_out;          // a byte was wanted past the end of the input, or of the limit
    bool ends_lines_by_return; // and not by line feeds
} gc_header_scan;

// Passes over a byte-order mark.
gc_header_scan gc_header_start(gc_reader *reader, const char *format, gc_error *error);
// The byte at the scan's place, or -1 if there is none or reading fails.
int gc_header_peek(gc_header_scan *scan);
// Both move on only if it is next: these very bytes, or else blanks and this word.
bool gc_header_take_text(gc_header_scan *scan, const char *text);
bool gc_header_take(gc_header_scan *scan, const char *word);
// Passes over blanks, and says whether the line ends there.
bool gc_header_is_line_done(gc_header_scan *scan);
// Empty at the line's end.
gc_word gc_header_word(gc_header_scan *scan);
// Passes over the rest of the line. False if that has no end, or a byte that text doesn't hold.
bool gc_header_skip_line(gc_header_scan *scan);

// These fail with a message.
bool gc_header_count(gc_header_scan *scan, uint64_t *count, gc_word *digits);
bool gc_header_end_line(gc_header_scan *scan);
// Names the line, unless the true cause is that the header was cut short or is too long. Returns false.
bool gc_header_fail(const gc_header_scan *scan, const char *format, ...)
    __attribute__((format(printf, 2, 3)));
bool gc_header_add_field(const gc_header_scan *scan, gc_layout *layout, gc_word name, gc_field field);

static inline const char *gc_word_text(const gc_header_scan *scan, gc_word word) {
    return gc_reader_ahead(scan->reader) + word.start;
}

static inline gc_shown gc_word_show(const gc_header_scan *scan, gc_word word) {
    return gc_show(gc_word_text(scan, word), word.end - word.start);
}

static inline bool gc_word_is(const gc_header_scan *scan, gc_word word, const char *text) {
    return word.end - word.start == strlen(text) && memcmp(gc_word_text(scan, word), text, strlen(text)) == 0;
}
// After a failed probe: whether the header is cut short, or has this trace of its format. Such a file must
// not pass as text.
bool gc_header_is_damaged(const gc_header_scan *scan, const char *trace);
