// Advice on what people bring from other languages, and on text that reads as they did not mean it.
#pragma once
#include "base/layout.h"
#include "base/warning.h"
#include "pred/syntax/lexer.h"

// What to write in place of this token, if it is one of them; else `otherwise`.
const char *gc_advice_on(gc_token token, const char *otherwise);
// Whether this number is the start of a date, such as 2024-01-31 or 31/1/2024.
bool gc_starts_date(gc_token number);
// Warns where a field's whole name, such as S/N, is read as arithmetic on its parts.
void gc_warn_of_split_names(const char *predicate, const gc_layout *layout, gc_warnings *warnings);
// Warns where ^ looks like a power, as in 10^8 or x^2.
void gc_warn_of_xor_as_power(const char *predicate, gc_warnings *warnings);

#define GC_STRAY_TEXT                                                                                        \
    "text is compared with a field alone, as in name == \"a\" or name in (\"a\", \"b\"); a field's name is " \
    "quoted as `a name`"
#define GC_MIXED_LIST "a list holds numbers or text, not both; to test the field as text, quote every item"
