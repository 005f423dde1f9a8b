#include "turns.h"

// Each waiter has its own condition, so that a turn wakes one thread and not all.
struct gc_waiter {
    const gc_counter *counter;
    uint64_t value;
    pthread_cond_t ready;
    gc_waiter *next;
};

static bool is_due(const gc_turns *turns, const gc_counter *counter, uint64_t value) {
    return turns->has_stopped || *counter >= value;
}

bool gc_await(gc_turns *turns, const gc_counter *counter, uint64_t value) {
    // A turn usually comes within microseconds, which is less than sleeping and waking cost.
    enum { SPINS = 20000 };
    for (int spin = 0; spin < SPINS; spin++)
        if (is_due(turns, counter, value)) return !turns->has_stopped;

    pthread_mutex_lock(&turns->lock);
    gc_waiter self = {counter, value, PTHREAD_COND_INITIALIZER, turns->waiters};
    turns->waiters = &self;
    while (!is_due(turns, counter, value))
        pthread_cond_wait(&self.ready, &turns->lock);
    gc_waiter **link = &turns->waiters;
    while (*link != &self)
        link = &(*link)->next;
    *link = self.next;
    pthread_mutex_unlock(&turns->lock);
    pthread_cond_destroy(&self.ready);
    return !turns->has_stopped;
}

static void wake_due(gc_turns *turns) {
    pthread_mutex_lock(&turns->lock);
    for (gc_waiter *waiter = turns->waiters; waiter; waiter = waiter->next)
        if (is_due(turns, waiter->counter, waiter->value)) pthread_cond_signal(&waiter->ready);
    pthread_mutex_unlock(&turns->lock);
}

void gc_advance(gc_turns *turns, gc_counter *counter) {
    ++*counter;
    wake_due(turns);
}

void gc_stop(gc_turns *turns) {
    turns->has_stopped = true;
    wake_due(turns);
}
