// What the first bytes of an input look like. A verdict must not depend on where a stream pauses, so each has
// a function that waits until more bytes could not change it.
#pragma once
#include "io/reader.h"

#define GC_BYTE_ORDER_MARK "\xEF\xBB\xBF"

enum { GC_SNIFFED_BYTES = 512 };

// Looks ahead at the first bytes, unless a stream has given some and paused.
bool gc_sniff_peek(gc_reader *reader, gc_error *error);

// Waits while the bytes so far are the start of this magic.
bool gc_sniff_await_magic(gc_reader *reader, const char *magic, gc_error *error);
bool gc_sniff_starts_with(const gc_reader *reader, const char *magic);
// Whether the whole input is a part of it, or empty.
bool gc_sniff_ends_within(const gc_reader *reader, const char *magic);

// Nothing but digits and separators.
bool gc_sniff_await_numbers(gc_reader *reader, gc_error *error);
bool gc_sniff_is_numbers(const gc_reader *reader);

// Lines of UTF-8 that hold a digit. Waiting for this settles gc_sniff_is_numbers too.
bool gc_sniff_await_lines(gc_reader *reader, gc_error *error);
bool gc_sniff_is_lines(const gc_reader *reader);

// The first byte that text seldom holds, or NULL.
const char *gc_sniff_control_byte(const char *bytes, size_t size);

// Passes over zeros and white space, with which files are padded.
bool gc_sniff_skip_padding(gc_reader *reader, gc_error *error);
