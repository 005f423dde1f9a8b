#include "base/error.h"

#include "base/bits.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

void gc_error_set_cause(gc_error *error, gc_code code, gc_cause cause, const char *format, ...) {
    if (error->code != GC_OK) return;
    error->code = code;
    error->cause = cause;
    error->excerpt[0] = '\0';
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(error->message, sizeof error->message, format, arguments);
    va_end(arguments);
}

bool gc_error_pass_on(gc_error *error, const gc_error *cause) {
    if (error->code == GC_OK) *error = *cause;
    return false;
}

bool gc_error_wrap(gc_error *error, const gc_error *cause, const char *format, ...) {
    if (error->code != GC_OK) return false;
    *error = *cause;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(error->message, sizeof error->message, format, arguments);
    va_end(arguments);
    const size_t used = strlen(error->message);
    const size_t length = gc_min(strlen(cause->message), sizeof error->message - used - 1);
    *(char *)mempcpy(error->message + used, cause->message, length) = '\0';
    return false;
}

void gc_error_append(gc_error *error, const char *format, ...) {
    const size_t used = strlen(error->message);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(error->message + used, sizeof error->message - used, format, arguments);
    va_end(arguments);
}

void gc_error_point_at(gc_error *error, const char *predicate, const char *place) {
    enum { CONTEXT = 40 };
    const char *start = place - gc_min((size_t)(place - predicate), CONTEXT);
    while (start < place && (*start & 0xC0) == 0x80)
        start++;
    const gc_shown before = gc_show(start, (size_t)(place - start));
    const char *cut = start > predicate ? "..." : "";
    int column = (int)strlen(cut);
    for (const char *at = before.text; *at; at++)
        column += (*at & 0xC0) != 0x80;

    snprintf(error->excerpt, sizeof error->excerpt, "    %s%.70s%.70s\n    %*s^", cut, before.text,
             gc_show(place, strlen(place)).text, column, "");
}
