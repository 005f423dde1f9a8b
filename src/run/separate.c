// The turn to take the next array passes from thread to thread. Whoever has it opens that array, offers the
// turn to the pool, and does the job. Threads that find no turn to take help with the jobs that are running.
#include "run/separate.h"

#include "base/bits.h"
#include "base/host.h"
#include "engine/turns.h"
#include "io/file.h"
#include "run/choose.h"
#include "run/folder.h"
#include "run/job.h"
#include "run/overwrite.h"
#include "run/results.h"

#include <unistd.h>

// A job may have open: its input, with an event and a spool; two outputs, each with a spool; and one more for
// a moment. It also needs some of a limited address space.
enum { MOST_JOBS = 64, DESCRIPTORS_PER_JOB = 8, ADDRESS_SPACE_PER_JOB = 128 << 20 };

// What a member has given, until the checksum that covers it has passed.
typedef struct {
    gc_result *result;
    gc_sink *sinks[GC_OUTPUTS];
} held_job;

typedef struct {
    gc_arrays *arrays; // used by whoever has the turn
    gc_buffer held;    // of held_job; likewise
    bool writes_files;
    gc_resources *resources;
    gc_references references;
    gc_run_totals run_totals;
    gc_results results;
    gc_work turn;
    size_t most_jobs;

    pthread_mutex_t lock; // for all below
    size_t jobs;
    bool is_turn_free; // nobody has it, and it is not offered, since there were too many jobs
} run;

static bool do_job(run *r, const gc_array *array, gc_result *result, gc_job_totals *job_totals,
                   gc_sink *held[GC_OUTPUTS], gc_error *error) {
    gc_config config = gc_job_totals_start(job_totals, &r->run_totals, array);
    config.references = &r->references;
    config.omits_count = r->results.counts != NULL;
    config.report_sink = &(gc_sink){.memory = gc_result_text(result)};
    config.writes_files = r->writes_files;
    config.shares_checksum = held != NULL;
    gc_placed_paths paths = {0};
    const bool ok = gc_folder_place_outputs(&config, array->member, &paths, error) &&
                    gc_folder_make(&paths, error) &&
                    gc_job_run(&config, r->resources, held, &job_totals->stats, error);
    gc_placed_paths_release(&paths);
    gc_job_totals_finish(job_totals);
    return ok;
}

// The latest go first, since they are the quickest to find among the temporary files.
static void release_held(run *r, bool is_verified) {
    for (size_t k = GC_COUNT(r->held, held_job); k-- > 0;) {
        const held_job *job = GC_ITEMS(r->held, const held_job) + k;
        gc_error failure = {0};
        const size_t count = (size_t)(job->sinks[0] != NULL) + (job->sinks[1] != NULL);
        if (!is_verified)
            gc_results_withdraw(&r->results, job->result);
        else if (!count || gc_sinks_publish(job->sinks, count, &failure))
            gc_results_succeed(&r->results, job->result);
        else
            gc_results_fail(&r->results, job->result, &failure);
        for (size_t which = 0; which < count; which++)
            gc_sink_free(job->sinks[which]);
    }
    gc_buffer_release(&r->held);
}

// A stream that has ended under a failed job has had its fault told.
static void verify_held(run *r, bool has_ended) {
    gc_error failure = {0};
    const bool is_verified = gc_arrays_verify(r->arrays, &failure);
    gc_result *result = is_verified || has_ended ? NULL : gc_results_reserve(&r->results);
    if (result) gc_results_fail(&r->results, result, &failure);
    release_held(r, is_verified);
}

static void run_job(run *r, gc_array *array, gc_result *result) {
    const bool must_wait = array->is_in_stream && r->writes_files && gc_arrays_share_checksum(r->arrays);
    held_job job = {.result = result};
    gc_job_totals job_totals;
    gc_error failure = {0}, named = {0};
    const bool ok = (!must_wait || gc_buffer_reserve(&r->held, r->held.size + sizeof job, &failure)) &&
                    do_job(r, array, result, &job_totals, must_wait ? job.sinks : NULL, &failure);
    if (ok && !r->arrays->config->report)
        gc_results_set_count(&r->results, result, array, job_totals.stats.totals.kept);
    if (ok && must_wait) gc_buffer_append(&r->held, &job, sizeof job, &failure);
    if (ok && !must_wait) gc_results_succeed(&r->results, result);
    if (!ok) {
        gc_array_blame(array, &failure, &named);
        gc_results_fail(&r->results, result, failure.code == GC_UNAVAILABLE ? &failure : &named);
    }
    const bool has_ended = !ok && array->is_in_stream && gc_arrays_stream_has_ended(r->arrays);
    if (must_wait && (has_ended || !gc_arrays_has_more_members(r->arrays))) verify_held(r, has_ended);
    if (has_ended) gc_arrays_close_file(r->arrays);
    gc_array_release(array);
}

// NULL if there is none, or the run has stopped. Bad files on the way are reported.
static gc_result *take_array(run *r, gc_array *array) {
    while (!r->results.has_stopped) {
        gc_error failure = {0};
        const gc_arrays_result found = gc_arrays_next(r->arrays, array, &failure);
        if (found == GC_NO_MORE_ARRAYS) break;
        gc_run_totals_note_passed(&r->run_totals, r->arrays);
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

static bool replaces_read_file(const gc_config *job) {
    return gc_is_read(job, job->output_paths[GC_MAIN_OUTPUT]) ||
           gc_is_read(job, job->output_paths[GC_REJECTS_OUTPUT]);
}

// A fault of the request or the data is left for its array's turn, after which the run goes on.
static bool pass_on_system_fault(const gc_error *fault, gc_error *error) {
    return (fault->code != GC_NO_MEMORY && fault->code != GC_IO_FAILED) || gc_error_pass_on(error, fault);
}

static bool check_array_overwrites(run *r, const gc_array *array, gc_error *error) {
    gc_config config = gc_array_config(array, r->arrays->config);
    gc_placed_paths paths = {0};
    gc_error fault = {0};
    bool ok = true;
    if (gc_folder_place_outputs(&config, array->member, &paths, &fault) && replaces_read_file(&config)) {
        gc_job job;
        ok = !gc_job_open(&job, &config, r->resources, &fault) || gc_job_check_overwrites(&job, error);
        gc_job_close(&job);
    }
    gc_placed_paths_release(&paths);
    return ok && pass_on_system_fault(&fault, error);
}

// A file is opened ahead of its turn only if its outputs may be at fault. A stream can't be opened twice.
static bool check_file_overwrites(run *r, size_t number, gc_error *error) {
    const gc_config *config = r->arrays->config;
    gc_config job = *config;
    const char *path = job.input.path = gc_config_path(config, number);
    gc_placed_paths paths = {0};
    gc_error fault = {0};
    const bool is_suspect = gc_folder_place_outputs(&job, NULL, &paths, &fault) && replaces_read_file(&job);
    bool ok = true;
    if ((is_suspect || gc_folder_awaits_members(config, path, &fault)) && gc_is_read(config, path) &&
        access(path, R_OK) == 0) {
        gc_arrays arrays = gc_arrays_of(config, number, number + 1);
        for (gc_array array; ok && gc_arrays_next(&arrays, &array, &fault) == GC_FOUND_ARRAY;
             gc_array_release(&array))
            ok = check_array_overwrites(r, &array, error);
        gc_arrays_close_file(&arrays);
    } else {
        for (size_t which = 0; is_suspect && ok && which < GC_OUTPUTS; which++)
            ok = gc_check_overwrite(&job, which, NULL, NULL, NULL, &(bool){false}, error);
    }
    gc_placed_paths_release(&paths);
    return ok && pass_on_system_fault(&fault, error);
}

static bool check_overwrites(run *r, gc_error *error) {
    const gc_config *config = r->arrays->config;
    const bool has_folders =
        gc_is_folder(config->output_paths[GC_MAIN_OUTPUT]) || config->output_paths[GC_REJECTS_OUTPUT];
    bool ok = gc_check_overwrite(config, GC_MAIN_OUTPUT, NULL, NULL, NULL, &(bool){false}, error);
    for (size_t k = 0; ok && has_folders && k < gc_config_path_count(config); k++)
        ok = check_file_overwrites(r, k, error);
    return ok;
}

static bool check_request(const gc_config *config, gc_error *error) {
    const char *rejects = config->output_paths[GC_REJECTS_OUTPUT];
    if (rejects && !gc_is_folder(rejects))
        return gc_fail(
            error, GC_BAD_REQUEST,
            "%s: each array has its own rejects, and this is no folder; name one, as in --rejects DIR/",
            gc_show_string(rejects).text);
    return gc_folder_check_names(config, error);
}

static bool run_all(run *r, gc_error *error) {
    const gc_config *config = r->arrays->config;
    gc_pool *pool = &r->resources->pool;
    pool->most_threads = gc_most_threads(config, r->resources);
    const size_t wanted = gc_min(gc_host_free_address_space() / ADDRESS_SPACE_PER_JOB, MOST_JOBS);
    r->most_jobs = gc_max(gc_host_free_descriptors(wanted * DESCRIPTORS_PER_JOB) / DESCRIPTORS_PER_JOB, 1);
    const bool has_references = gc_job_find_references(config, &r->references, error);
    if (has_references) gc_pool_run(pool, &r->turn);
    gc_references_release(&r->references);
    if (!has_references) return false;
    release_held(r, false);
    r->run_totals.stats->threads = gc_pool_threads(pool);
    r->run_totals.stats->failures = r->results.failures;
    return r->results.has_stopped ? gc_error_pass_on(error, &r->results.fatal)
                                  : gc_members_check_matched(&config->input, error);
}

bool gc_run_separately(gc_arrays *arrays, gc_resources *resources, gc_run_stats *stats, gc_error *error) {
    const gc_config *config = arrays->config;
    run r = {.arrays = arrays,
             .resources = resources,
             .results = {.run_totals = &r.run_totals, .lock = GC_BRIEF_LOCK},
             .turn = {.run = take_turn, .context = &r},
             .lock = GC_BRIEF_LOCK};
    gc_run_totals_start(&r.run_totals, config, stats);
    if (!check_request(config, error) || !check_overwrites(&r, error)) return false;
    const char *path = config->output_paths[GC_MAIN_OUTPUT];
    r.writes_files = gc_is_folder(path) || config->output_paths[GC_REJECTS_OUTPUT];
    if (gc_is_folder(path)) return run_all(&r, error);

    gc_config of_all = *config;
    of_all.is_joined = true;
    gc_sink *sink = r.results.counts = gc_job_open_sink(&of_all, path, error);
    r.writes_files |= sink && sink->temporary;
    const bool ok =
        sink && run_all(&r, error) && gc_sink_close(sink, false, error) && gc_sinks_publish(&sink, 1, error);
    gc_sink_free(sink);
    return ok;
}
