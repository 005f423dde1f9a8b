#include "engine/pool.h"

#include "engine/turns.h"

#include <signal.h>

// The lock must be held.
static void announce(gc_pool *pool, int (*wake)(pthread_cond_t *)) {
    pool->news++;
    wake(&pool->has_work);
}

void gc_pool_open(gc_pool *pool) {
    *pool = (gc_pool){GC_BRIEF_LOCK, PTHREAD_COND_INITIALIZER, PTHREAD_COND_INITIALIZER,
                      .most_threads = GC_MOST_THREADS};
}

void gc_pool_close(gc_pool *pool) {
    pthread_mutex_lock(&pool->lock);
    pool->is_closing = true;
    announce(pool, pthread_cond_broadcast);
    pthread_mutex_unlock(&pool->lock);
    for (size_t k = 0; k < pool->started; k++)
        pthread_join(pool->threads[k], NULL);
}

// The static functions are called with the lock held, but for `serve`.

static void enqueue(gc_pool *pool, gc_work *work) {
    gc_work **link = &pool->queue;
    while (*link && work != pool->main_work)
        link = &(*link)->next;
    work->next = *link;
    work->is_queued = true;
    *link = work;
    pool->queued++;
}

static void dequeue(gc_pool *pool, gc_work *work) {
    for (gc_work **link = &pool->queue; *link && work->is_queued; link = &(*link)->next) {
        if (*link != work) continue;
        *link = work->next;
        work->is_queued = false;
        pool->queued--;
        return;
    }
}

// Among small jobs, the next comes sooner than a thread could sleep and wake.
static void await_news(gc_pool *pool) {
    const uint64_t known = pool->news;
    pthread_mutex_unlock(&pool->lock);
    for (size_t spin = 0; spin < GC_SPINS && pool->news == known; spin++)
        continue;
    pthread_mutex_lock(&pool->lock);
    // NOLINTNEXTLINE(bugprone-spuriously-wake-up-functions,cert-con36-c,cert-con54-cpp): the callers loop
    if (pool->news == known) pthread_cond_wait(&pool->has_work, &pool->lock);
}

static void run_or_wait(gc_pool *pool) {
    gc_work *work = pool->queue;
    if (!work) {
        await_news(pool);
        return;
    }
    dequeue(pool, work);
    work->running++;
    pool->idle--;
    pthread_mutex_unlock(&pool->lock);
    work->run(work->context);
    pthread_mutex_lock(&pool->lock);
    pool->idle++;
    if (--work->running) return;
    if (work != pool->main_work)
        pthread_cond_broadcast(&pool->has_finished);
    else if (!work->is_queued)
        announce(pool, pthread_cond_broadcast);
}

static void *serve(void *context) {
    gc_pool *pool = context;
    pthread_mutex_lock(&pool->lock);
    while (!pool->is_closing)
        run_or_wait(pool);
    pthread_mutex_unlock(&pool->lock);
    return NULL;
}

static void start_thread(gc_pool *pool) {
    pthread_attr_t attributes;
    if (pthread_attr_init(&attributes) != 0) return;
    pthread_attr_setstacksize(&attributes, GC_STACK_SIZE);
    sigset_t all, old;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, pool->blocks_signals ? &all : NULL, &old);
    if (pthread_create(&pool->threads[pool->started], &attributes, serve, pool) == 0) {
        pool->started++;
        pool->idle++;
    }
    pthread_sigmask(SIG_SETMASK, &old, NULL);
    pthread_attr_destroy(&attributes);
}

void gc_pool_offer(gc_pool *pool, gc_work *work) {
    pthread_mutex_lock(&pool->lock);
    enqueue(pool, work);
    if (pool->queued > pool->idle && pool->started + 1 < pool->most_threads) start_thread(pool);
    announce(pool, pthread_cond_signal);
    pthread_mutex_unlock(&pool->lock);
}

void gc_pool_withdraw(gc_pool *pool, gc_work *work) {
    pthread_mutex_lock(&pool->lock);
    dequeue(pool, work);
    while (work->running)
        pthread_cond_wait(&pool->has_finished, &pool->lock);
    pthread_mutex_unlock(&pool->lock);
}

void gc_pool_run(gc_pool *pool, gc_work *work) {
    pthread_mutex_lock(&pool->lock);
    pool->main_work = work;
    enqueue(pool, work);
    pool->idle++;
    while (work->is_queued || work->running)
        run_or_wait(pool);
    pool->idle--;
    pool->main_work = NULL;
    pthread_mutex_unlock(&pool->lock);
}

void gc_pool_share(gc_pool *pool, size_t threads, void (*run)(void *context), void *context) {
    gc_work offers[threads];
    for (size_t k = 1; k < threads; k++) {
        offers[k] = (gc_work){.run = run, .context = context};
        gc_pool_offer(pool, &offers[k]);
    }
    run(context);
    for (size_t k = 1; k < threads; k++)
        gc_pool_withdraw(pool, &offers[k]);
}
