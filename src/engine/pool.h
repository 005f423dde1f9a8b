// The threads of a run, of the command or of the library. They start as work calls for them, and end with the
// run.
#pragma once
#include <pthread.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { GC_MOST_THREADS = 1024, GC_STACK_SIZE = 1 << 20 };

// Start from the first two. It may be offered again as soon as it has begun to run.
typedef struct gc_work {
    void (*run)(void *context);
    void *context;
    struct gc_work *next;
    size_t running;
    bool is_queued;
} gc_work;

typedef struct {
    pthread_mutex_t lock;
    pthread_cond_t has_work, has_finished;
    size_t most_threads; // with the one that owns the pool
    gc_work *queue;      // oldest first
    gc_work *main_work;  // what the owner waits for; it goes before the queue
    size_t queued, idle, started;
    bool is_closing;
    bool blocks_signals; // on its threads, since those are the program's business
    pthread_t threads[GC_MOST_THREADS];
    _Atomic uint64_t news; // counts what `has_work` is signalled for
} gc_pool;

void gc_pool_open(gc_pool *pool);
void gc_pool_close(gc_pool *pool);
// For the owner, while no work is running: how many there are, with itself.
static inline size_t gc_pool_threads(const gc_pool *pool) {
    return pool->started + 1;
}

// No thread may be free, or able to start, so nothing must depend on offered work being taken up.
void gc_pool_offer(gc_pool *pool, gc_work *work);
// Takes the offer back, or else waits until the work is done.
void gc_pool_withdraw(gc_pool *pool, gc_work *work);
// For the owner: does this work, and then serves with the others until it is neither offered nor running.
void gc_pool_run(gc_pool *pool, gc_work *work);
// For the owner: calls `run` on up to this many threads at once, its own among them, and waits for them. The
// calls share the work out themselves, since some may never be made.
void gc_pool_share(gc_pool *pool, size_t threads, void (*run)(void *context), void *context);
