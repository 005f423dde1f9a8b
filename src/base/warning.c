#include "base/warning.h"

#include <search.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static int compare_messages(const void *a, const void *b) {
    return strcmp(a, b);
}

// Without the memory to remember it, a message may come twice, which is better than not at all.
static bool is_new(gc_warnings *warnings, const char *message) {
    if (tfind(message, &warnings->given, compare_messages)) return false;
    char *copy = strdup(message);
    if (copy && !tsearch(copy, &warnings->given, compare_messages)) free(copy);
    return true;
}

void gc_warn(gc_warnings *warnings, const char *format, ...) {
    if (!warnings) return;
    char message[1024];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    pthread_mutex_lock(&warnings->lock);
    if (is_new(warnings, message)) warnings->report(warnings->context, message);
    pthread_mutex_unlock(&warnings->lock);
}

void gc_warnings_release(gc_warnings *warnings) {
    if (warnings->given) tdestroy(warnings->given, free);
    warnings->given = NULL;
}
