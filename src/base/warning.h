// Warnings: something that may be meant, and so changes neither the output nor the status.
#pragma once
#include "base/hint.h"

#include <pthread.h>

// Whoever wants to hear them owns one of these, and hands a pointer down. NULL stands for silence.
typedef struct {
    // Never called on two threads at once, nor twice with one message.
    void (*report)(void *context, const char *message, gc_hint hint);
    void *context;
    pthread_mutex_t lock;
    void *given; // a search tree of the messages so far
} gc_warnings;

#define GC_WARNINGS(report, context) ((gc_warnings){report, context, PTHREAD_MUTEX_INITIALIZER, NULL})

// From any thread. The message is one line, as an error's is; the hint must be one that takes no value.
void gc_warn(gc_warnings *warnings, gc_hint hint, const char *format, ...)
    __attribute__((format(printf, 3, 4)));
void gc_warnings_release(gc_warnings *warnings);
