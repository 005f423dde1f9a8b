#include "run/named.h"

#include "run/folder.h"
#include "run/job.h"
#include "run/totals.h"

typedef struct {
    gc_arrays *arrays;
    gc_config config;
    gc_job owner; // of the sinks; it has no input
    gc_shared_header headers[GC_OUTPUTS];
    gc_run_totals run_totals;
    size_t failures;
} run;

bool gc_make_outputs_text(gc_config *config, gc_error *error) {
    const gc_format *text = gc_format_of_named_lines(config->output_format, error);
    if (!text) return false;
    for (size_t which = 0; which < GC_OUTPUTS; which++)
        if (!gc_is_folder(config->output_paths[which]) &&
            !gc_check_name_for_text(config->output_paths[which], config->output_format, error))
            return false;
    config->output_format = text;
    return true;
}

// An array that can't be opened has written nothing, so the others go on.
static void pass_over(run *r, const gc_error *failure) {
    r->failures++;
    r->config.on_failure(r->config.context, failure);
}

static bool write_lines(run *r, gc_job *job, gc_job_totals *totals, gc_error *error) {
    memcpy(job->sinks, r->owner.sinks, sizeof job->sinks);
    job->pipeline.reads_on = r->owner.pipeline.reads_on;
    for (size_t which = 0; which < GC_OUTPUTS; which++)
        totals->may_use_terminal |= job->sinks[which] && job->sinks[which]->is_terminal;
    bool ok = gc_job_compact(job, NULL, &totals->stats, error);
    for (size_t k = 0; ok && k < job->pipeline.destination_count; k++)
        ok = gc_output_end(job->destinations[k].output, error);
    memset(job->sinks, 0, sizeof job->sinks);
    return ok;
}

static bool run_array(run *r, const gc_array *array, gc_error *error) {
    gc_job_totals totals;
    gc_config config = gc_job_totals_start(&totals, &r->run_totals, array);
    config.shares_checksum = array->is_in_stream && gc_arrays_share_checksum(r->arrays);
    gc_job job;
    gc_error failure = {0}, blamed = {0};
    const bool is_open = gc_job_open(&job, &config, r->owner.resources, &failure);
    const bool ok = is_open && write_lines(r, &job, &totals, &failure);
    gc_job_close(&job);
    gc_job_totals_finish(&totals);
    if (!ok) {
        const bool ends_run = is_open || (array->is_in_stream && gc_arrays_stream_has_ended(r->arrays));
        gc_array_blame(array, &failure, ends_run ? error : &blamed);
        if (ends_run) return false;
        pass_over(r, &blamed);
    }
    return !config.shares_checksum || !r->owner.pipeline.reads_on || gc_arrays_has_more_members(r->arrays) ||
           gc_arrays_verify(r->arrays, error);
}

static bool run_all(run *r, gc_error *error) {
    for (;;) {
        gc_array array;
        gc_error failure = {0};
        const gc_arrays_result found = gc_arrays_next(r->arrays, &array, &failure);
        if (found == GC_NO_MORE_ARRAYS) return gc_members_check_matched(&r->config.input, error);
        gc_run_totals_note_passed(&r->run_totals, r->arrays);
        if (found == GC_BAD_FILE) {
            pass_over(r, &failure);
            continue;
        }
        const bool ok = run_array(r, &array, error);
        gc_array_release(&array);
        if (!ok) return false;
    }
}

bool gc_run_named(gc_arrays *arrays, gc_resources *resources, gc_run_stats *stats, gc_error *error) {
    run r = {.arrays = arrays, .config = *arrays->config};
    if (gc_is_folder(r.config.output_paths[GC_REJECTS_OUTPUT]))
        return gc_fail(
            error, GC_BAD_REQUEST,
            "the rejects go to a folder, but --with-name joins what is kept; give --rejects a file, or "
            "add --output DIR/");
    r.config.is_joined = true;
    r.config.headers = r.headers;
    r.owner = (gc_job){.config = &r.config, .resources = resources};
    gc_run_totals_start(&r.run_totals, &r.config, stats);
    const bool ok =
        gc_job_open_sinks(&r.owner, error) && run_all(&r, error) && gc_job_publish(&r.owner, NULL, error);
    stats->failures = r.failures;
    gc_job_close(&r.owner);
    for (size_t which = 0; which < GC_OUTPUTS; which++)
        gc_buffer_release(&r.headers[which].text);
    return ok;
}
