#include "stream/overall.h"

#include "base/bits.h"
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

void gc_overall_start(gc_overall *overall, const gc_config *config, gc_report *report) {
    *overall = (gc_overall){config, report, PTHREAD_MUTEX_INITIALIZER,
                            .shown.total_bytes = config->on_progress ? size_of_files(config) : GC_UNLIMITED};
}

void gc_overall_note_passed(gc_overall *overall, const gc_arrays *arrays) {
    pthread_mutex_lock(&overall->lock);
    uint64_t *total = &overall->shown.total_bytes;
    if (*total != GC_UNLIMITED) *total -= gc_min(*total, arrays->bytes_passed - overall->bytes_passed);
    overall->bytes_passed = arrays->bytes_passed;
    pthread_mutex_unlock(&overall->lock);
}

static void show(const gc_overall *overall, const gc_totals *totals) {
    if (overall->config->on_progress) overall->config->on_progress(overall->config->context, totals);
}

bool gc_overall_write(gc_overall *overall, gc_sink *sink, const gc_buffer *text, gc_error *error) {
    if (!sink->is_terminal) return gc_sink_write(sink, text->data, text->size, error);
    pthread_mutex_lock(&overall->lock);
    show(overall, NULL);
    const bool ok = gc_sink_write(sink, text->data, text->size, error);
    show(overall, &overall->shown);
    pthread_mutex_unlock(&overall->lock);
    return ok;
}

// With the lock held. A job that can't tell how far it is in its file counts when it is done.
static void count(gc_share *share, gc_totals now, bool is_done) {
    gc_totals *shown = &share->overall->shown;
    if (shown->total_bytes != GC_UNLIMITED && (is_done || now.total_bytes == GC_UNLIMITED))
        now.bytes = is_done ? share->size : 0;
    shown->bytes += now.bytes - share->counted.bytes;
    shown->elements += now.elements - share->counted.elements;
    shown->kept += now.kept - share->counted.kept;
    share->counted = now;
}

// Unless results go to the terminal, the bar stays from one job to the next.
static void on_progress(void *context, const gc_totals *totals) {
    gc_share *share = context;
    gc_overall *overall = share->overall;
    pthread_mutex_lock(&overall->lock);
    if (totals) count(share, *totals, false);
    if (totals || share->may_use_terminal) show(overall, totals ? &overall->shown : NULL);
    pthread_mutex_unlock(&overall->lock);
}

gc_config gc_share_start(gc_share *share, gc_overall *overall, const gc_array *array) {
    *share = (gc_share){.overall = overall, .size = array->size};
    gc_config config = gc_array_config(array, overall->config);
    if (config.on_progress) config.on_progress = on_progress;
    config.context = share;
    return config;
}

// The kernel that is reported is that of the largest job.
void gc_share_finish(gc_share *share) {
    gc_overall *overall = share->overall;
    gc_report *report = overall->report;
    const gc_report *job = &share->report;
    pthread_mutex_lock(&overall->lock);
    const gc_totals before = report->totals;
    const double startup_seconds = fmax(report->startup_seconds, job->startup_seconds);
    if (job->threads && job->totals.bytes >= overall->most_bytes) {
        *report = *job;
        overall->most_bytes = job->totals.bytes;
    }
    report->totals = (gc_totals){.bytes = before.bytes + job->totals.bytes,
                                 .elements = before.elements + job->totals.elements,
                                 .kept = before.kept + job->totals.kept};
    report->startup_seconds = startup_seconds;
    count(share, job->totals, true);
    pthread_mutex_unlock(&overall->lock);
}
