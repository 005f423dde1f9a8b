#include "run/totals.h"

#include "base/bits.h"
#include "engine/turns.h"
#include "io/file.h"

// GC_UNLIMITED if one is a stream.
static uint64_t size_of_files(const gc_config *config) {
    uint64_t total = 0;
    for (size_t k = 0; k < gc_config_path_count(config); k++) {
        struct stat status;
        if (!gc_file_status(gc_config_path(config, k), &status) || S_ISDIR(status.st_mode)) continue;
        if (!S_ISREG(status.st_mode)) return GC_UNLIMITED;
        total += (uint64_t)status.st_size;
    }
    return total;
}

void gc_run_totals_start(gc_run_totals *run_totals, const gc_config *config, gc_run_stats *stats) {
    *run_totals =
        (gc_run_totals){config, stats, GC_BRIEF_LOCK,
                        .shown.total_bytes = config->on_progress ? size_of_files(config) : GC_UNLIMITED};
}

void gc_run_totals_note_passed(gc_run_totals *run_totals, const gc_arrays *arrays) {
    pthread_mutex_lock(&run_totals->lock);
    uint64_t *total = &run_totals->shown.total_bytes;
    if (*total != GC_UNLIMITED) *total -= gc_min(*total, arrays->bytes_passed - run_totals->bytes_passed);
    run_totals->bytes_passed = arrays->bytes_passed;
    pthread_mutex_unlock(&run_totals->lock);
}

static void show(const gc_run_totals *run_totals, const gc_totals *totals) {
    if (run_totals->config->on_progress) run_totals->config->on_progress(run_totals->config->context, totals);
}

bool gc_run_totals_write(gc_run_totals *run_totals, gc_sink *sink, const gc_buffer *text, gc_error *error) {
    if (!sink->is_terminal) return gc_sink_write(sink, text->data, text->size, error);
    pthread_mutex_lock(&run_totals->lock);
    show(run_totals, NULL);
    const bool ok = gc_sink_write(sink, text->data, text->size, error);
    show(run_totals, &run_totals->shown);
    pthread_mutex_unlock(&run_totals->lock);
    return ok;
}

// With the lock held. A job that can't tell how far it is in its file counts when it is done.
static void count(gc_job_totals *job_totals, gc_totals now, bool is_done) {
    gc_totals *shown = &job_totals->run_totals->shown;
    if (shown->total_bytes != GC_UNLIMITED && (is_done || now.total_bytes == GC_UNLIMITED))
        now.bytes = is_done ? job_totals->size : 0;
    shown->bytes += now.bytes - job_totals->counted.bytes;
    shown->elements += now.elements - job_totals->counted.elements;
    shown->kept += now.kept - job_totals->counted.kept;
    job_totals->counted = now;
}

// Unless results go to the terminal, the bar stays from one job to the next.
static void on_progress(void *context, const gc_totals *totals) {
    gc_job_totals *job_totals = context;
    gc_run_totals *run_totals = job_totals->run_totals;
    pthread_mutex_lock(&run_totals->lock);
    if (totals) count(job_totals, *totals, false);
    if (totals || job_totals->may_use_terminal) show(run_totals, totals ? &run_totals->shown : NULL);
    pthread_mutex_unlock(&run_totals->lock);
}

gc_config gc_job_totals_start(gc_job_totals *job_totals, gc_run_totals *run_totals, const gc_array *array) {
    *job_totals = (gc_job_totals){.run_totals = run_totals, .size = array->size};
    gc_config config = gc_array_config(array, run_totals->config);
    if (config.on_progress) config.on_progress = on_progress;
    config.context = job_totals;
    return config;
}

// The kernel that is reported is that of the largest job.
void gc_job_totals_finish(gc_job_totals *job_totals) {
    gc_run_totals *run_totals = job_totals->run_totals;
    gc_run_stats *stats = run_totals->stats;
    const gc_run_stats *job = &job_totals->stats;
    pthread_mutex_lock(&run_totals->lock);
    const gc_totals before = stats->totals;
    const double startup_seconds = fmax(stats->startup_seconds, job->startup_seconds);
    if (job->threads && (!stats->threads || job->totals.bytes > run_totals->most_bytes)) {
        *stats = *job;
        run_totals->most_bytes = job->totals.bytes;
    }
    stats->totals = (gc_totals){.bytes = before.bytes + job->totals.bytes,
                                .elements = before.elements + job->totals.elements,
                                .kept = before.kept + job->totals.kept};
    stats->startup_seconds = startup_seconds;
    count(job_totals, job->totals, true);
    pthread_mutex_unlock(&run_totals->lock);
}
