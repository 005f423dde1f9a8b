// Advice on what people bring from other languages, and on text that reads as they did not mean it.
#pragma once
#include "base/layout.h"
#include "pred/syntax/lexer.h"

// What to write in place of this token, if it is one of them; else `otherwise`.
const char *gc_advice_on(gc_token token, const char *otherwise);
// Whether this number is the start of a date, such as 2024-01-31 or 31/1/2024.
bool gc_starts_date(gc_token number);
// These give a token of no length if there is none.
// A field's whole name, such as S/N, that would be read as arithmetic on its parts.
gc_token gc_find_split_name(const char *predicate, const gc_layout *layout);
// A ^ that looks like a power, as in 10^8 or x^2.
gc_token gc_find_xor_as_power(const char *predicate);

#define GC_STRAY_TEXT                                                                                        \
    "text is compared with a field alone, as in name == \"a\" or name in (\"a\", \"b\"); a field's name is " \
    "quoted as `a name`"
#define GC_MIXED_LIST "a list holds numbers or text, not both; to test the field as text, quote every item"
