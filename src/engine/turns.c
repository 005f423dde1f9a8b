#include "engine/turns.h"

// Each waiter has its own condition, so that a turn wakes a few threads and not all.
struct gc_waiter {
    const gc_counter *counter;
    uint64_t value;
    pthread_cond_t ready;
    gc_waiter *next;
};

// Sleepers are woken this many turns early. Otherwise every turn would wait for one thread to wake up.
enum { TURNS_OF_NOTICE = 4 };

static bool is_due(const gc_turns *turns, const gc_counter *counter, uint64_t value) {
    return turns->has_stopped || *counter >= value;
}

static void sleep_until_near(gc_turns *turns, const gc_counter *counter, uint64_t value) {
    pthread_mutex_lock(&turns->lock);
    gc_waiter self = {counter, value, PTHREAD_COND_INITIALIZER, turns->waiters};
    turns->waiters = &self;
    // NOLINTNEXTLINE(bugprone-spuriously-wake-up-functions,cert-con36-c,cert-con54-cpp): the caller loops
    if (!is_due(turns, counter, value)) pthread_cond_wait(&self.ready, &turns->lock);
    gc_waiter **link = &turns->waiters;
    while (*link != &self)
        link = &(*link)->next;
    *link = self.next;
    pthread_mutex_unlock(&turns->lock);
    pthread_cond_destroy(&self.ready);
}

bool gc_turns_await(gc_turns *turns, const gc_counter *counter, uint64_t value) {
    for (uint64_t spin = 1; !is_due(turns, counter, value); spin++)
        if (spin % GC_SPINS == 0) sleep_until_near(turns, counter, value);
    return !turns->has_stopped;
}

// With no counter, wakes everyone.
static void wake_near(gc_turns *turns, const gc_counter *counter) {
    pthread_mutex_lock(&turns->lock);
    for (gc_waiter *waiter = turns->waiters; waiter; waiter = waiter->next)
        if (!counter || (waiter->counter == counter && *counter + TURNS_OF_NOTICE >= waiter->value))
            pthread_cond_signal(&waiter->ready);
    pthread_mutex_unlock(&turns->lock);
}

void gc_turns_advance(gc_turns *turns, gc_counter *counter) {
    ++*counter;
    wake_near(turns, counter);
}

void gc_turns_stop(gc_turns *turns) {
    turns->has_stopped = true;
    wake_near(turns, NULL);
}
