// Counters by which threads take turns in the order of their chunks.
#pragma once
#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef _Atomic uint64_t gc_counter;

typedef struct gc_waiter gc_waiter;

typedef struct {
    pthread_mutex_t lock;
    gc_waiter *waiters;
    _Atomic bool has_stopped;
} gc_turns;

// Locks here are held for moments, so spinning on one is cheaper than sleeping. musl's always spin.
#ifdef PTHREAD_ADAPTIVE_MUTEX_INITIALIZER_NP
#define GC_BRIEF_LOCK PTHREAD_ADAPTIVE_MUTEX_INITIALIZER_NP
#else
#define GC_BRIEF_LOCK PTHREAD_MUTEX_INITIALIZER
#endif

// A turn usually comes within microseconds, which is less than sleeping and waking cost.
enum { GC_SPINS = 20000 };

// Waits until the counter reaches `value`; false if everything has stopped.
bool gc_turns_await(gc_turns *turns, const gc_counter *counter, uint64_t value);
void gc_turns_advance(gc_turns *turns, gc_counter *counter);
void gc_turns_stop(gc_turns *turns);
