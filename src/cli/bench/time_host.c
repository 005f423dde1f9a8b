// Times a back end on data in host memory, with a team of threads.
#include "cli/bench/timing.h"

#include "base/bits.h"
#include "base/host.h"
#include "engine/pool.h"

#include <stdatomic.h>
#include <stdlib.h>

typedef enum { CHECK, RUN, COPY } pass;

typedef struct member member;

// The threads live through all the passes, so that starting them is not timed.
typedef struct {
    const gc_workload *work;
    gc_backend *backend;
    gc_kernel kernel;
    size_t chunk_elements, threads;
    pass kind;
    member *members;
    atomic_size_t claimed; // of the members
    gc_pool pool;
} team;

struct member {
    team *team;
    size_t first, end; // its share of the elements
    gc_executor *executor;
    gc_buffer output;
    gc_error error;
};

static size_t expected_bytes(const gc_workload *work, size_t first, size_t count) {
    size_t kept = 0;
    for (size_t k = first; k < first + count; k++)
        kept += work->selected.data[k];
    return kept * work->element_size;
}

static bool do_share(member *m) {
    const team *t = m->team;
    const gc_workload *work = t->work;
    const size_t size = work->element_size;
    gc_buffer *out = &m->output;
    if (!m->executor) m->executor = t->backend->open_executor(t->backend, &work->plan.task, &m->error);
    if (!m->executor || !gc_buffer_reset(out, gc_min(t->chunk_elements, work->count) * size, &m->error))
        return false;
    const uint8_t *expected =
        work->expected.data + (t->kind == CHECK ? expected_bytes(work, 0, m->first) : 0);
    for (size_t first = m->first; first < m->end; first += t->chunk_elements) {
        const uint8_t *rows = work->elements.data + first * size;
        const size_t count = gc_min(t->chunk_elements, m->end - first);
        const gc_column column = {rows, (ptrdiff_t)size, first ? rows - size : NULL};
        const gc_batch batch = {&column, &(gc_output_buffer){out->data, count}, count, first,
                                .has_previous = first > 0};
        size_t kept = 0;
        if (t->kind == COPY)
            memcpy(out->data, rows, count * size);
        else if (!m->executor->run(m->executor, &batch, &kept, &m->error))
            return false;
        out->size = kept * size;
        if (t->kind != CHECK) continue;
        if (out->size != expected_bytes(work, first, batch.count) ||
            (out->size && memcmp(out->data, expected, out->size) != 0))
            return gc_fail_mismatch(t->kernel, &m->error);
        expected += out->size;
    }
    return true;
}

static void do_shares(void *context) {
    team *t = context;
    for (size_t k; (k = t->claimed++) < t->threads;)
        do_share(&t->members[k]);
}

static bool run_pass(team *t, pass kind, gc_error *error) {
    const member *members = t->members;
    t->kind = kind;
    t->claimed = 0;
    gc_pool_share(&t->pool, t->threads, do_shares, t);
    for (size_t k = 0; k < t->threads; k++)
        if (members[k].error.code != GC_OK) return gc_error_pass_on(error, &members[k].error);
    return true;
}

static bool time_passes(team *t, pass kind, gc_timing *timing, gc_error *error) {
    gc_samples samples = {0};
    while (gc_needs_samples(&samples)) {
        const double start = gc_seconds();
        if (!run_pass(t, kind, error)) return false;
        gc_add_sample(&samples, gc_seconds() - start);
    }
    *timing = gc_summarise(&samples);
    return true;
}

bool gc_time_from_host(const gc_workload *work, gc_backend *backend, size_t chunk_size, gc_bench_row *row,
                       gc_error *error) {
    member *members = gc_allocate(row->threads, sizeof *members, error);
    if (!members) return false;
    team t = {work,         backend,           row->kernel, gc_max(chunk_size / work->element_size, 1),
              row->threads, .members = members};
    gc_pool_open(&t.pool);
    for (size_t k = 0; k < t.threads; k++)
        members[k] = (member){&t, work->count * k / t.threads, work->count * (k + 1) / t.threads,
                              .output.allocator = backend->allocator};
    gc_timing copy = {0};
    const bool ok = run_pass(&t, CHECK, error) && time_passes(&t, RUN, &row->time, error) &&
                    (row->route != GC_IN_MEMORY || time_passes(&t, COPY, &copy, error));
    if (row->route == GC_IN_MEMORY) row->copy_seconds = copy.median;

    gc_pool_close(&t.pool);
    for (size_t k = 0; k < t.threads; k++) {
        if (members[k].executor) members[k].executor->close(members[k].executor);
        gc_buffer_release(&members[k].output);
    }
    free(members);
    return ok;
}
