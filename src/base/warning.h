// Warnings: they go with a result that is right, and change neither the output nor the status.
#pragma once
#include <pthread.h>

// Whoever wants to hear them owns one of these, and hands a pointer down. NULL stands for silence.
typedef struct {
    // Never called on two threads at once, nor twice with one message.
    void (*report)(void *context, const char *message);
    void *context;
    pthread_mutex_t lock;
    void *given; // a search tree of the messages so far
} gc_warnings;

#define GC_WARNINGS(report, context) ((gc_warnings){report, context, PTHREAD_MUTEX_INITIALIZER, NULL})

// From any thread. The message is one line, as an error's is.
void gc_warn(gc_warnings *warnings, const char *format, ...) __attribute__((format(printf, 2, 3)));
void gc_warnings_release(gc_warnings *warnings);
