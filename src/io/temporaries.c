#include "io/temporaries.h"

#include <sched.h>
#include <unistd.h>

// A handler may not use a mutex.
static void take_turn(gc_temporaries *list) {
    while (atomic_exchange(&list->is_held, true))
        sched_yield();
}

void gc_temporaries_hold(gc_temporaries *list, sigset_t *signals_before) {
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, signals_before);
    take_turn(list);
}

void gc_temporaries_release(gc_temporaries *list, const sigset_t *signals_before) {
    list->is_held = false;
    pthread_sigmask(SIG_SETMASK, signals_before, NULL);
}

void gc_temporaries_add(gc_temporaries *list, gc_temporary *temporary, const char *path) {
    *temporary = (gc_temporary){path, list->first};
    list->first = temporary;
}

void gc_temporaries_drop(gc_temporaries *list, const gc_temporary *temporary) {
    gc_temporary **link = &list->first;
    while (*link != temporary)
        link = &(*link)->next;
    *link = temporary->next;
}

void gc_temporaries_remove_all(gc_temporaries *list) {
    take_turn(list);
    for (const gc_temporary *temporary = list->first; temporary; temporary = temporary->next)
        unlink(temporary->path);
}
