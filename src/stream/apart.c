// The turn to take the next array passes from thread to thread. Whoever has it opens that array, offers the
// turn to the pool, and does the job. Threads that find no turn to take help with the jobs that are running.
#include "stream/apart.h"

#include "base/bits.h"
#include "base/host.h"
#include "stream/choose.h"
#include "stream/folder.h"
#include "stream/job.h"
#include "stream/results.h"

// Each job holds a few descriptors, and needs some of a limited address space.
enum { MOST_JOBS = 64, ADDRESS_SPACE_PER_JOB = 128 << 20 };

typedef struct {
    gc_arrays *arrays; // used by whoever has the turn
    gc_resources *resources;
    gc_overall overall;
    gc_results results;
    gc_work turn;
    size_t most_jobs;

    pthread_mutex_t lock; // for all below
    size_t jobs;
    bool is_turn_free; // nobody has it, and it is not offered, since there were too many jobs
} run;

static bool do_job(run *r, const gc_array *array, gc_share *share, gc_error *error) {
    gc_config config = gc_share_start(share, &r->overall, array);
    config.omits_count = r->results.counts != NULL;
    gc_placed_paths paths = {0};
    const bool ok = gc_folder_place_outputs(&config, array, &paths, error) &&
                    gc_job_run(&config, r->resources, &share->report, error);
    gc_placed_paths_release(&paths);
    gc_share_finish(share);
    return ok;
}

static void run_job(run *r, gc_array *array, gc_result *result) {
    gc_share share;
    gc_error failure = {0}, named = {0};
    if (do_job(r, array, &share, &failure)) {
        gc_results_succeed(&r->results, result, array, share.report.totals.kept);
    } else {
        gc_array_blame(array, &failure, &named);
        if (array->is_in_stream) gc_arrays_note_failure(r->arrays);
        gc_results_fail(&r->results, result, failure.code == GC_UNAVAILABLE ? &failure : &named);
    }
    gc_array_release(array);
}

// NULL if there is none, or the run has stopped. Bad files on the way are reported.
static gc_result *take_array(run *r, gc_array *array) {
    while (!r->results.has_stopped) {
        gc_error failure = {0};
        const gc_arrays_result found = gc_arrays_next(r->arrays, array, &failure);
        if (found == GC_NO_MORE_ARRAYS) break;
        gc_overall_note_passed(&r->overall, r->arrays);
        gc_result *result = gc_results_reserve(&r->results);
        if (result && found == GC_FOUND_ARRAY) return result;
        if (result) gc_results_fail(&r->results, result, &failure);
        if (found == GC_FOUND_ARRAY) gc_array_release(array);
    }
    return NULL;
}

static void pass_turn_on(run *r) {
    pthread_mutex_lock(&r->lock);
    r->is_turn_free = ++r->jobs == r->most_jobs;
    if (!r->is_turn_free) gc_pool_offer(&r->resources->pool, &r->turn);
    pthread_mutex_unlock(&r->lock);
}

static bool regain_turn(run *r) {
    pthread_mutex_lock(&r->lock);
    const bool was_free = r->is_turn_free;
    r->is_turn_free = false;
    r->jobs--;
    pthread_mutex_unlock(&r->lock);
    return was_free;
}

static void take_turn(void *context) {
    run *r = context;
    gc_array array;
    for (gc_result *result; (result = take_array(r, &array));) {
        const bool keeps_turn = array.is_in_stream;
        if (!keeps_turn) pass_turn_on(r);
        run_job(r, &array, result);
        if (!keeps_turn && !regain_turn(r)) return;
    }
}

static bool check_request(const gc_config *config, gc_error *error) {
    const char *rejects = config->output_paths[GC_REJECTS_OUTPUT];
    if (rejects && !gc_is_folder(rejects))
        return gc_fail_with_hint(error, GC_BAD_REQUEST, GC_HINT_REJECTS_TO_FOLDER,
                                 "%s: each array has its own rejects, and this is no folder",
                                 gc_show_string(rejects).text);
    return gc_folder_check_names(config, error);
}

static bool run_all(run *r, gc_error *error) {
    const gc_config *config = r->arrays->config;
    gc_pool *pool = &r->resources->pool;
    pool->most_threads = gc_most_threads(config, r->resources);
    r->most_jobs = gc_max(gc_min(gc_host_free_address_space() / ADDRESS_SPACE_PER_JOB, MOST_JOBS), 1);
    gc_pool_run(pool, &r->turn);
    r->overall.report->threads = gc_pool_threads(pool);
    r->overall.report->failures = r->results.failures;
    return !r->results.has_stopped || gc_error_pass_on(error, &r->results.fatal);
}

bool gc_run_apart(gc_arrays *arrays, gc_resources *resources, gc_report *report, gc_error *error) {
    const gc_config *config = arrays->config;
    run r = {.arrays = arrays,
             .resources = resources,
             .results = {.overall = &r.overall, .lock = PTHREAD_MUTEX_INITIALIZER},
             .turn = {.run = take_turn, .context = &r},
             .lock = PTHREAD_MUTEX_INITIALIZER};
    gc_overall_start(&r.overall, config, report);
    if (!check_request(config, error)) return false;
    const char *path = config->output_paths[GC_MAIN_OUTPUT];
    if (gc_is_folder(path)) return run_all(&r, error);

    gc_sink counts, *sink = r.results.counts = &counts;
    const bool ok = gc_job_open_sink(config, path, sink, error) && run_all(&r, error) &&
                    gc_sink_close(sink, false, error) && gc_sinks_publish(&sink, 1, error);
    gc_sink_abandon(sink);
    return ok;
}
