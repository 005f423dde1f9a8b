#include "stream/joined.h"

#include "io/file.h"
#include "stream/folder.h"
#include "stream/job.h"
#include "stream/overall.h"

#include <errno.h>

typedef struct {
    gc_array array;
    gc_share share;
    gc_config config;
    gc_job job;
} part;

typedef struct {
    gc_arrays *arrays;
    gc_resources *resources;
    gc_overall overall;
    part first; // which owns the outputs, and so stays open
    bool has_first;
} run;

// A wrong name shows before anything is written. It may well have been meant as a predicate or an output.
static bool check_request(const gc_config *config, gc_error *error) {
    if (config->emit == GC_EMIT_INDEX || config->emit == GC_EMIT_MASK || config->emit == GC_EMIT_SCAN)
        return gc_fail(error, GC_BAD_REQUEST,
                       "positions start again in each file, so those of several can't be joined; give each "
                       "input its own output with --output DIR/");
    if (gc_is_folder(config->output_paths[GC_REJECTS_OUTPUT]))
        return gc_fail(error, GC_BAD_REQUEST,
                       "the rejects go to a folder, but what is kept would be joined; give each input its "
                       "own output with --output DIR/");
    for (size_t k = 0; k < config->path_count; k++)
        if (!gc_file_status(config->paths[k], &(struct stat){0}))
            return gc_fail(error, GC_IO_FAILED,
                           "%s: cannot open: %s; check the name; a predicate goes after -p, in quotes, and "
                           "an output after -o",
                           gc_show_string(config->paths[k]).text, strerror(errno));
    return true;
}

static void close_part(part *p) {
    gc_job_close(&p->job);
    gc_array_release(&p->array);
}

// An input with nothing in it has no type to agree with the others'.
static bool is_passed_over(const run *r, const part *p) {
    const bool is_last = r->arrays->next_path == r->arrays->config->path_count;
    return gc_input_is_blank(&p->job.input) && (r->has_first || !is_last);
}

static bool uses_terminal(const gc_job *job) {
    bool found = false;
    for (size_t which = 0; which < GC_OUTPUTS; which++)
        found |= job->sinks[which] && job->sinks[which]->is_terminal;
    return found;
}

static bool run_next(run *r, gc_error *error) {
    part later, *p = r->has_first ? &later : &r->first;
    const gc_container *container = gc_arrays_open_file(r->arrays, error);
    if (!container) return false;
    if (gc_container_is_archive(container) && !container->has_match) {
        gc_arrays_close_file(r->arrays);
        return true;
    }
    if (!gc_arrays_next_lone(r->arrays, &p->array, error)) return false;
    gc_overall_note_passed(&r->overall, r->arrays);
    p->config = gc_share_start(&p->share, &r->overall, &p->array);
    p->config.is_joined = true;
    p->share.may_use_terminal = !r->has_first || uses_terminal(&r->first.job);

    gc_error failure = {0};
    const bool ok = gc_job_open(&p->job, &p->config, r->resources, &failure);
    if (ok && !is_passed_over(r, p)) {
        if (r->has_first || gc_job_open_sinks(&p->job, error))
            gc_job_compact(&p->job, r->has_first ? &r->first.job : NULL, &p->share.report, &failure);
        r->has_first = true;
    }
    gc_share_finish(&p->share);
    if (failure.code != GC_OK) gc_array_blame(&p->array, &failure, error);
    if (p != &r->first || !r->has_first) close_part(p);
    return error->code == GC_OK;
}

bool gc_run_joined(gc_arrays *arrays, gc_resources *resources, gc_report *report, gc_error *error) {
    run r = {.arrays = arrays, .resources = resources};
    gc_overall_start(&r.overall, arrays->config, report);
    bool ok = check_request(arrays->config, error);
    while (ok && arrays->next_path < arrays->config->path_count)
        ok = run_next(&r, error);
    ok = ok && gc_members_check_matched(&arrays->config->input, error) &&
         gc_job_publish(&r.first.job, NULL, error);
    if (r.has_first) close_part(&r.first);
    return ok;
}
