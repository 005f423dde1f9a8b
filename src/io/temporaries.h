// The temporary files of a process, which a signal handler must be able to remove whatever its threads are
// doing.
#pragma once
#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>

typedef struct gc_temporary {
    const char *path;
    struct gc_temporary *next;
} gc_temporary;

// Start from zero.
typedef struct {
    atomic_bool is_held;
    gc_temporary *first;
} gc_temporaries;

// The list must be held to change it, and to make, rename or remove a file that is in it. Signals wait
// meanwhile, on whichever thread they come.
void gc_temporaries_hold(gc_temporaries *list, sigset_t *signals_before);
void gc_temporaries_release(gc_temporaries *list, const sigset_t *signals_before);
void gc_temporaries_add(gc_temporaries *list, gc_temporary *temporary, const char *path);
void gc_temporaries_drop(gc_temporaries *list, const gc_temporary *temporary);

// For a handler that has blocked all signals, and ends the process: the list stays held for good.
void gc_temporaries_remove_all(gc_temporaries *list);
