#include "run/archived.h"

#include "run/folder.h"
#include "run/job.h"
#include "run/output_files.h"
#include "run/overwrite.h"
#include "run/totals.h"

typedef struct {
    const gc_config *config;
    gc_resources *resources;
    gc_run_totals *run_totals;
    gc_arrays *arrays;
    gc_output_files files;
    gc_output_file *outputs[GC_OUTPUTS]; // NULL if there are no rejects
    bool has_array;
} run;

bool gc_writes_archive(const gc_config *config) {
    return gc_archive_format_of(config, GC_MAIN_OUTPUT) || gc_archive_format_of(config, GC_REJECTS_OUTPUT);
}

// An output whose name says nothing follows the other.
static const gc_format *format_of(const gc_config *config, size_t which) {
    const gc_format *own = gc_archive_format_of(config, which);
    return own || !gc_has_default_format(config, which) ? own : gc_archive_format_of(config, !which);
}

static bool check_request(const gc_config *config, gc_error *error) {
    const char *rejects = config->output_paths[GC_REJECTS_OUTPUT];
    if (config->emit == GC_EMIT_COUNT || config->report)
        return gc_fail(
            error, GC_BAD_REQUEST,
            "--rejects can't be an archive beside a count, a summary or --explain; name a folder, or "
            "write the rejects alone with --invert");
    const bool are_alike =
        !rejects || (format_of(config, GC_MAIN_OUTPUT) && format_of(config, GC_REJECTS_OUTPUT) &&
                     gc_is_folder(rejects) == gc_is_folder(config->output_paths[GC_MAIN_OUTPUT]));
    return (are_alike ||
            gc_fail(error, GC_BAD_REQUEST,
                    "only one of --output and --rejects is an npz or safetensors file; make both so, "
                    "or both folders")) &&
           gc_folder_check_names(config, error);
}

// Whether this output also gets what the run leaves alone in that archive.
static bool gets_copies(const run *r, size_t which, const gc_container *container) {
    return r->outputs[which] && r->outputs[which]->archive.format == container->format &&
           gc_output_has_rows(gc_job_output_kind(r->config, which));
}

static bool write_members(run *r, gc_job *job, const gc_array *array, gc_run_stats *stats, gc_error *error) {
    gc_buffer name = {0};
    bool ok = gc_array_stem(array, &name, error);
    for (size_t which = 0; ok && which < GC_OUTPUTS && r->outputs[which]; which++) {
        job->entries[which] = gc_archive_add(&r->outputs[which]->archive, (const char *)name.data, error);
        ok = job->entries[which] != NULL;
        if (ok) job->entries[which]->is_compressed = array->member && array->member->is_deflated;
    }
    gc_buffer_release(&name);
    job->pipeline.reads_on = r->files.has_temporary;
    ok = ok && gc_job_check_overwrites(job, error) && gc_job_compact(job, NULL, stats, error);
    for (size_t which = 0; ok && which < GC_OUTPUTS && r->outputs[which]; which++) {
        r->outputs[which]->replaces_input |= job->replaces_input[which];
        ok = gc_output_end(&job->outputs[which], error);
    }
    return ok;
}

static bool filter_next(run *r, gc_error *error) {
    gc_array array;
    if (gc_arrays_next(r->arrays, &array, error) != GC_FOUND_ARRAY) return false;
    r->has_array = true;
    gc_job_totals job_totals;
    gc_config config = gc_job_totals_start(&job_totals, r->run_totals, &array);
    memcpy(config.output_paths, r->config->output_paths, sizeof config.output_paths);
    config.is_joined = r->config->is_joined;
    config.shares_checksum = array.is_in_stream;
    gc_job job;
    gc_error failure = {0};
    const bool ok = gc_job_open(&job, &config, r->resources, &failure) &&
                    write_members(r, &job, &array, &job_totals.stats, &failure);
    gc_job_close(&job);
    gc_job_totals_finish(&job_totals);
    if (!ok) gc_array_blame(&array, &failure, error);
    gc_array_release(&array);
    return ok;
}

static bool copy_member(const run *r, gc_container *container, const gc_member *member, gc_error *error) {
    for (size_t which = 0; which < GC_OUTPUTS; which++) {
        if (!gets_copies(r, which, container)) continue;
        gc_entry *entry = gc_archive_add(&r->outputs[which]->archive, member->name, error);
        if (!entry || !gc_entry_copy_member(entry, container, member, error)) return false;
    }
    return true;
}

// A member that holds no numbers is left alone only if no values are lost by that.
static bool choose_members(const run *r, gc_container *container, gc_error *error) {
    bool has_copies = false, loses_values = false, has_unpicked = false;
    for (size_t which = 0; which < GC_OUTPUTS && r->outputs[which]; which++) {
        has_copies |= gets_copies(r, which, container);
        loses_values |=
            !gets_copies(r, which, container) && gc_output_has_rows(gc_job_output_kind(r->config, which));
    }
    if (!loses_values) gc_container_drop_non_numbers(container, has_copies ? NULL : r->config->warnings);
    for (size_t k = 0; k < gc_container_member_count(container); k++)
        has_unpicked |= !gc_container_member(container, k)->is_picked;
    return (!(r->config->mask_path || r->config->shard.parts) ||
            gc_container_lone_member(container, "name one with --member", error)) &&
           (!has_copies || !has_unpicked || gc_container_make_seekable(container, error));
}

static bool take_next_file(run *r, gc_error *error) {
    gc_container *container = gc_arrays_open_file(r->arrays, error);
    if (!container) return false;
    if (!gc_container_is_archive(container)) return filter_next(r, error);
    bool ok = choose_members(r, container, error);
    for (size_t k = 0; ok && k < gc_container_member_count(container); k++) {
        const gc_member *member = gc_container_member(container, k);
        ok = member->is_picked ? filter_next(r, error) : copy_member(r, container, member, error);
    }
    for (size_t which = 0; ok && which < GC_OUTPUTS; which++)
        ok = !gets_copies(r, which, container) ||
             gc_archive_copy_metadata(&r->outputs[which]->archive, container, error);
    ok = ok && (!r->files.has_temporary || gc_arrays_verify(r->arrays, error));
    gc_arrays_close_file(r->arrays);
    return ok;
}

// With no array, no job has checked what an output would replace.
static bool check_without_arrays(const run *r, gc_error *error) {
    bool ok = true;
    for (size_t which = 0; ok && !r->has_array && which < GC_OUTPUTS; which++)
        ok = gc_check_overwrite(r->config, which, NULL, NULL, NULL, &(bool){false}, error);
    return ok;
}

// Takes the inputs from `first` to `end` to the configuration's outputs.
static bool write_archive(run r, size_t first, size_t end, gc_error *error) {
    const gc_config *config = r.config, *whole = r.run_totals->config;
    r.arrays->next_path = first;
    r.arrays->end_path = end;
    bool ok = true;
    for (size_t which = 0; ok && which < GC_OUTPUTS; which++)
        if (which == GC_MAIN_OUTPUT || config->output_paths[which])
            ok = (r.outputs[which] =
                      gc_output_files_add(&r.files, config, which, format_of(whole, which), error));
    while (ok && r.arrays->next_path < end)
        ok = take_next_file(&r, error);
    ok = ok && (!config->is_joined || gc_members_check_matched(&config->input, error)) &&
         check_without_arrays(&r, error) && gc_output_files_publish(&r.files, error);
    gc_arrays_close_file(r.arrays);
    gc_output_files_release(&r.files);
    return ok;
}

// A bad file is reported, and the rest go on.
static bool write_folder(run r, gc_run_stats *stats, gc_error *error) {
    const gc_config *whole = r.config;
    size_t failures = 0;
    for (size_t k = 0; k < gc_config_path_count(whole); k++) {
        gc_config config = *whole;
        config.input.path = gc_config_path(whole, k);
        r.config = &config;
        gc_placed_paths paths = {0};
        gc_error failure = {0};
        const bool ok = gc_folder_place_outputs(&config, NULL, &paths, &failure) &&
                        gc_folder_make(&paths, &failure) && write_archive(r, k, k + 1, &failure);
        gc_placed_paths_release(&paths);
        if (ok) continue;
        if (whole->path_count <= 1 || failure.code == GC_BAD_REQUEST || failure.code == GC_UNAVAILABLE)
            return gc_error_pass_on(error, &failure);
        whole->on_failure(whole->context, &failure);
        failures++;
    }
    stats->failures = failures;
    return gc_members_check_matched(&whole->input, error);
}

bool gc_run_archived(const gc_config *config, gc_resources *resources, gc_run_stats *stats, gc_error *error) {
    if (!check_request(config, error)) return false;
    const bool is_folder = gc_is_folder(config->output_paths[GC_MAIN_OUTPUT]);
    gc_config own = *config;
    own.is_joined = !is_folder && config->path_count > 1;
    gc_run_totals run_totals;
    gc_run_totals_start(&run_totals, &own, stats);
    gc_arrays arrays = {&own, .keeps_non_numbers = true};
    const run r = {&own, resources, &run_totals, .arrays = &arrays};
    return is_folder ? write_folder(r, stats, error)
                     : write_archive(r, 0, gc_config_path_count(config), error);
}
