// Each thread takes the next part and selects from it. It then waits for its turn to learn how many are kept
// before the part, and packs it straight into the outputs while it is still in cache.
#include "engine/threads.h"

#include "base/bits.h"
#include "base/host.h"
#include "engine/turns.h"

#include <signal.h>

enum {
    PART_BYTES = 256 << 10,
    MOST_PART_ELEMENTS = 128 << 10,
    // Less work than this is done before another thread could start.
    LEAST_BYTES_PER_THREAD = 1 << 20,
    MOST_THREADS = 256,
};

typedef struct {
    const gc_backend *backend;
    const gc_task *task;
    const gc_batch *batch;
    size_t part_length, parts;
    gc_counter claimed, counted; // parts
    size_t kept;                 // in those that are counted
    gc_turns turns;
} shared_run;

static void take_parts(shared_run *run, gc_executor *executor) {
    uint64_t flags[MOST_PART_ELEMENTS / 64];
    for (uint64_t number; (number = run->claimed++) < run->parts;) {
        gc_part part = {.first = number * run->part_length, .flags = flags};
        part.count = gc_min(run->part_length, run->batch->count - part.first);
        executor->select(executor, run->batch, &part);
        gc_turns_await(&run->turns, &run->counted, number);
        part.kept_before = run->kept;
        run->kept += part.kept;
        gc_turns_advance(&run->turns, &run->counted);
        executor->emit(executor, run->batch, &part);
    }
}

// A thread that gets no memory leaves its share to the others.
static void *help(void *argument) {
    shared_run *run = argument;
    gc_executor *executor = run->backend->open_executor(run->backend, run->task, &(gc_error){0});
    if (!executor) return NULL;
    take_parts(run, executor);
    executor->close(executor);
    return NULL;
}

// Returns how many started. They take no signals, which are the program's business.
static size_t start_helpers(shared_run *run, pthread_t *helpers, size_t wanted) {
    if (wanted == 0) return 0;
    sigset_t all, old;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &old);
    size_t started = 0;
    while (started < wanted && pthread_create(&helpers[started], NULL, help, run) == 0)
        started++;
    pthread_sigmask(SIG_SETMASK, &old, NULL);
    return started;
}

bool gc_run_on_threads(const gc_backend *backend, const gc_task *task, const gc_batch *batch, size_t threads,
                       size_t *kept, gc_error *error) {
    const size_t element_size = gc_task_element_size(task);
    shared_run run = {backend, task, batch, .turns.lock = GC_BRIEF_LOCK};
    run.part_length = gc_min(gc_round_up(gc_divide_up(PART_BYTES, element_size), 64), MOST_PART_ELEMENTS);
    run.parts = gc_divide_up(batch->count, run.part_length);
    const size_t worth_starting = gc_min(
        gc_min(batch->count / gc_divide_up(LEAST_BYTES_PER_THREAD, element_size), run.parts), MOST_THREADS);
    const size_t wanted = worth_starting > 1 ? gc_min(worth_starting, threads ? threads : gc_host_cpus()) : 1;

    gc_executor *executor = backend->open_executor(backend, task, error);
    if (!executor) return false;
    pthread_t helpers[MOST_THREADS];
    size_t started = start_helpers(&run, helpers, wanted - 1);
    take_parts(&run, executor);
    while (started > 0)
        pthread_join(helpers[--started], NULL);
    executor->close(executor);
    pthread_mutex_destroy(&run.turns.lock);
    *kept = run.kept;
    return true;
}
