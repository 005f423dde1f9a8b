// Each thread takes the next part and selects from it. It then waits for its turn to learn how many are kept
// before the part, and packs it straight into the outputs while it is still in cache.
#include "engine/threads.h"

#include "backends/cpu/cpu.h"
#include "base/bits.h"
#include "base/host.h"
#include "engine/pool.h"
#include "engine/turns.h"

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
    pthread_t owner;
    gc_error *error; // the owner's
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
static void work(void *argument) {
    shared_run *run = argument;
    gc_error unheard;
    unheard.code = GC_OK;
    gc_executor *executor = run->backend->open_executor(
        run->backend, run->task, pthread_equal(pthread_self(), run->owner) ? run->error : &unheard);
    if (!executor) return;
    take_parts(run, executor);
    executor->close(executor);
}

static bool run_alone(const gc_backend *backend, const gc_task *task, const gc_batch *batch, size_t *kept,
                      gc_error *error) {
    gc_executor *executor = backend->open_executor(backend, task, error);
    const bool ok = executor && executor->run(executor, batch, kept, error);
    if (executor) executor->close(executor);
    return ok;
}

// Threads start one after another, so the best number grows only as the root of the work. A few instructions
// take as long as reading and packing do.
static size_t useful_threads(const gc_task *task, size_t count) {
    const size_t passes = 1 + task->for_cpu.length / 4;
    const double shares =
        (double)count * (double)(gc_task_element_size(task) * passes) / LEAST_BYTES_PER_THREAD;
    return (size_t)fmin(fmin(shares, 2 * sqrt(shares)), MOST_THREADS);
}

bool gc_run_on_threads(const gc_backend *backend, const gc_task *task, const gc_batch *batch, size_t threads,
                       size_t *kept, gc_error *error) {
    shared_run run = {backend,       task, batch, .turns.lock = GC_BRIEF_LOCK, .owner = pthread_self(),
                      .error = error};
    run.part_length = gc_min(gc_cpu_part_length(task, PART_BYTES), MOST_PART_ELEMENTS);
    run.parts = gc_divide_up(batch->count, run.part_length);
    const size_t worth_starting = gc_min(useful_threads(task, batch->count), run.parts);
    const size_t wanted = worth_starting > 1 ? gc_min(worth_starting, threads ? threads : gc_host_cpus()) : 1;

    if (wanted == 1) return run_alone(backend, task, batch, kept, error);

    gc_pool pool;
    gc_pool_open(&pool);
    pool.blocks_signals = true;
    gc_pool_share(&pool, wanted, work, &run);
    gc_pool_close(&pool);
    pthread_mutex_destroy(&run.turns.lock);
    // An error must leave the outputs untouched, so there is none once any thread has written to them.
    if (run.claimed == 0) return false;
    error->code = GC_OK;
    *kept = run.kept;
    return true;
}
