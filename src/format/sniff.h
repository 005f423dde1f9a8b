// What the first bytes of an input look like. They must be ahead in the reader.
#pragma once
#include "io/reader.h"

enum { GC_SNIFFED_BYTES = 512 };

bool gc_sniff_starts_with(const gc_reader *reader, const char *magic);
// Nothing but digits and separators.
bool gc_sniff_is_numbers(const gc_reader *reader);
// Lines of UTF-8 that hold a digit.
bool gc_sniff_is_lines(const gc_reader *reader);
// The first byte that text seldom holds, or NULL.
const char *gc_sniff_control_byte(const gc_reader *reader);
// Fails, with a remedy, on the magic of a format that gcompact doesn't read.
bool gc_sniff_refuse_foreign(const gc_reader *reader, gc_error *error);
