#include "schema/detect/sniff.h"

#include "base/bits.h"

#include <string.h>

static size_t head_size(const gc_reader *reader) {
    return gc_min(gc_reader_ahead_size(reader), GC_SNIFFED_BYTES);
}

bool gc_sniff_peek(gc_reader *reader, gc_error *error) {
    return (reader->has_paused && head_size(reader)) || gc_reader_peek(reader, GC_SNIFFED_BYTES, error);
}

bool gc_sniff_starts_with(const gc_reader *reader, const char *magic) {
    return head_size(reader) >= strlen(magic) && memcmp(gc_reader_ahead(reader), magic, strlen(magic)) == 0;
}

bool gc_sniff_ends_within(const gc_reader *reader, const char *magic) {
    return reader->has_ended && head_size(reader) < strlen(magic) &&
           memcmp(gc_reader_ahead(reader), magic, head_size(reader)) == 0;
}

// Whether, from `first` on, some byte is among the characters; or else some that is not.
static bool has_byte(const gc_reader *reader, size_t first, const char *characters, bool is_among) {
    for (const char *at = gc_reader_ahead(reader) + first; at < gc_reader_ahead(reader) + head_size(reader);
         at++)
        if ((*at && strchr(characters, *at)) == is_among) return true;
    return false;
}

static bool has_digit(const gc_reader *reader) {
    return has_byte(reader, 0, "0123456789", true);
}

static bool may_grow(const gc_reader *reader) {
    return head_size(reader) < GC_SNIFFED_BYTES && !reader->has_ended;
}

bool gc_sniff_await_magic(gc_reader *reader, const char *magic, gc_error *error) {
    while (may_grow(reader) && head_size(reader) < strlen(magic) &&
           memcmp(gc_reader_ahead(reader), magic, head_size(reader)) == 0)
        if (!gc_reader_peek(reader, GC_SNIFFED_BYTES, error)) return false;
    return true;
}

static bool has_only_number_bytes(const gc_reader *reader) {
    const size_t mark = gc_sniff_starts_with(reader, GC_BYTE_ORDER_MARK) ? strlen(GC_BYTE_ORDER_MARK) : 0;
    return !has_byte(reader, mark, "0123456789+-.eE,;[] \t\r\n", false);
}

bool gc_sniff_await_numbers(gc_reader *reader, gc_error *error) {
    if (!gc_sniff_await_magic(reader, GC_BYTE_ORDER_MARK, error)) return false;
    while (may_grow(reader) && has_only_number_bytes(reader))
        if (!gc_reader_peek(reader, GC_SNIFFED_BYTES, error)) return false;
    return true;
}

bool gc_sniff_is_numbers(const gc_reader *reader) {
    return has_only_number_bytes(reader) && has_digit(reader);
}

const char *gc_sniff_control_byte(const char *bytes, size_t size) {
    for (size_t k = 0; k < size; k++) {
        const unsigned char byte = (unsigned char)bytes[k];
        if (byte < '\t' || (byte > '\r' && byte < 0x1C)) return bytes + k;
    }
    return NULL;
}

static bool may_be_text(const gc_reader *reader) {
    // The head may end within a character.
    const size_t size = head_size(reader);
    const size_t checked = size == GC_SNIFFED_BYTES || !reader->has_ended ? size - gc_min(size, 3) : size;
    for (size_t at = 0, length; at < checked; at += length) {
        length = gc_utf8_length(gc_reader_ahead(reader) + at, size - at);
        if (!length) return false;
    }
    return !gc_sniff_control_byte(gc_reader_ahead(reader), size);
}

bool gc_sniff_await_lines(gc_reader *reader, gc_error *error) {
    while (may_grow(reader) && may_be_text(reader))
        if (!gc_reader_peek(reader, GC_SNIFFED_BYTES, error)) return false;
    return true;
}

bool gc_sniff_is_lines(const gc_reader *reader) {
    return may_be_text(reader) && has_digit(reader) && has_byte(reader, 0, "\r\n", true);
}

bool gc_sniff_skip_padding(gc_reader *reader, gc_error *error) {
    enum { STEP = 64 << 10 };
    do {
        if (!gc_reader_peek(reader, STEP, error)) return false;
        // strchr finds a zero too.
        while (gc_reader_ahead_size(reader) && strchr(" \t\r\n", *gc_reader_ahead(reader)))
            gc_reader_consume(reader, 1);
    } while (!gc_reader_ahead_size(reader) && !reader->has_ended);
    return true;
}
