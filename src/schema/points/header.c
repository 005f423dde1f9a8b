#include "schema/points/header.h"

#include "base/bits.h"
#include "schema/detect/sniff.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

gc_header_scan gc_header_start(gc_reader *reader, const char *format, gc_error *error) {
    gc_header_scan scan = {reader, format, error, .at = 0};
    gc_header_take_text(&scan, GC_BYTE_ORDER_MARK);
    return scan;
}

int gc_header_peek(gc_header_scan *scan) {
    gc_reader *reader = scan->reader;
    const bool is_allowed = scan->at < GC_MAX_POINTS_HEADER;
    while (is_allowed && scan->at >= gc_reader_ahead_size(reader) && !reader->has_ended)
        if (scan->error->code != GC_OK ||
            !gc_reader_peek(reader, 2 * scan->at + GC_SNIFFED_BYTES, scan->error))
            return -1;
    if (is_allowed && scan->at < gc_reader_ahead_size(reader))
        return (uint8_t)gc_reader_ahead(reader)[scan->at];
    scan->has_run_out = true;
    return -1;
}

static bool is_line_end(const gc_header_scan *scan, int byte) {
    return byte == (scan->ends_lines_by_return ? '\r' : '\n');
}

static bool is_blank(const gc_header_scan *scan, int byte) {
    return byte == ' ' || byte == '\t' || (byte == '\r' && !scan->ends_lines_by_return);
}

static bool is_at_word_end(gc_header_scan *scan) {
    const int byte = gc_header_peek(scan);
    return byte < 0 || is_blank(scan, byte) || is_line_end(scan, byte);
}

bool gc_header_is_line_done(gc_header_scan *scan) {
    while (is_blank(scan, gc_header_peek(scan)))
        scan->at++;
    return is_at_word_end(scan);
}

bool gc_header_take_text(gc_header_scan *scan, const char *text) {
    const size_t start = scan->at;
    for (; *text && gc_header_peek(scan) == (uint8_t)*text; text++)
        scan->at++;
    if (*text) scan->at = start;
    return !*text;
}

bool gc_header_take(gc_header_scan *scan, const char *word) {
    if (gc_header_is_line_done(scan)) return false;
    const size_t start = scan->at;
    if (gc_header_take_text(scan, word) && is_at_word_end(scan)) return true;
    scan->at = start;
    return false;
}

gc_word gc_header_word(gc_header_scan *scan) {
    gc_header_is_line_done(scan);
    const size_t start = scan->at;
    while (!is_at_word_end(scan))
        scan->at++;
    return (gc_word){start, scan->at};
}

bool gc_header_skip_line(gc_header_scan *scan) {
    for (int byte; !is_line_end(scan, byte = gc_header_peek(scan)); scan->at++)
        if (byte < 0 || gc_sniff_control_byte(&(char){(char)byte}, 1)) return false;
    scan->at++;
    scan->lines++;
    return true;
}

bool gc_header_count(gc_header_scan *scan, uint64_t *count, gc_word *digits) {
    const uint64_t most = UINT64_C(999999999999999999);
    *digits = gc_header_word(scan);
    *count = 0;
    const char *text = gc_word_text(scan, *digits), *end = text + (digits->end - digits->start);
    if (text == end) return gc_header_fail(scan, "a count is missing");
    for (; text < end && *text >= '0' && *text <= '9' && *count <= most; text++)
        *count = 10 * *count + (uint64_t)(*text - '0');
    return (text == end && *count <= most) ||
           gc_header_fail(scan, "'%s' can't be a count", gc_word_show(scan, *digits).text);
}

bool gc_header_end_line(gc_header_scan *scan) {
    const gc_word extra = gc_header_word(scan);
    return (extra.start == extra.end && gc_header_skip_line(scan)) ||
           gc_header_fail(scan, "'%s' is one word too many", gc_word_show(scan, extra).text);
}

bool gc_header_fail(const gc_header_scan *scan, const char *format, ...) {
    const char *name = gc_reader_name(scan->reader);
    if (scan->has_run_out && gc_reader_ahead_size(scan->reader) >= GC_MAX_POINTS_HEADER)
        return gc_fail(scan->error, GC_BAD_DATA,
                       "%s: the %s header is longer than the limit of 1 MiB; remove its comments", name,
                       scan->format);
    if (scan->has_run_out)
        return gc_fail(scan->error, GC_BAD_DATA,
                       "%s: the file ends within its %s header; copy or save it again", name, scan->format);
    char problem[600];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(problem, sizeof problem, format, arguments);
    va_end(arguments);
    return gc_fail(scan->error, GC_BAD_DATA,
                   "%s:%" PRIu64 ": in the %s header, %s; correct it, or save the file again", name,
                   scan->lines + 1, scan->format, problem);
}

bool gc_header_add_field(const gc_header_scan *scan, gc_layout *layout, gc_word name, gc_field field) {
    const size_t length = name.end - name.start;
    if (!length || gc_sniff_control_byte(gc_word_text(scan, name), length))
        return gc_header_fail(scan, "'%s' can't be a name", gc_word_show(scan, name).text);
    if (field.items > (GC_MAX_RECORD - layout->size) / gc_type_width(field.type))
        return gc_header_fail(scan, "a point is larger than the limit of 16 MiB");
    return gc_layout_add_field(layout, gc_word_text(scan, name), length, field, scan->error);
}

bool gc_header_is_damaged(const gc_header_scan *scan, const char *trace) {
    const size_t size = gc_min(gc_reader_ahead_size(scan->reader), GC_SNIFFED_BYTES);
    return scan->has_run_out || memmem(gc_reader_ahead(scan->reader), size, trace, strlen(trace));
}
