// A run has a job for each array. What is asked for, and what the first file holds, decide how they go.
#include "run/run.h"

#include "base/host.h"
#include "run/archived.h"
#include "run/folder.h"
#include "run/job.h"
#include "run/joined.h"
#include "run/named.h"
#include "run/overwrite.h"
#include "run/separate.h"
#include "run/together/together.h"

#include <stdlib.h>

static bool run_lone(gc_arrays *arrays, gc_resources *resources, gc_run_stats *stats, gc_error *error) {
    gc_array array;
    if (!gc_arrays_next_lone(arrays, &array, error)) return false;
    gc_config config = gc_array_config(&array, arrays->config);
    gc_placed_paths paths = {0};
    const bool ok = gc_folder_place_outputs(&config, array.member, &paths, error) &&
                    gc_folder_make(&paths, error) && gc_job_run(&config, resources, NULL, stats, error);
    gc_placed_paths_release(&paths);
    gc_array_release(&array);
    return ok;
}

static bool run_arrays(gc_arrays *arrays, gc_resources *resources, gc_run_stats *stats, gc_error *error) {
    const gc_config *config = arrays->config;
    if (config->is_together) return gc_run_together(config, resources, stats, error);
    if (gc_writes_archive(config)) return gc_run_archived(config, resources, stats, error);
    const char *rejects = config->output_paths[GC_REJECTS_OUTPUT];
    const bool has_named_reports = config->with_name && config->report && (!rejects || gc_is_folder(rejects));
    const bool has_a_result_for_each = config->emit == GC_EMIT_COUNT || has_named_reports ||
                                       gc_is_folder(config->output_paths[GC_MAIN_OUTPUT]);
    bool (*const run_several)(gc_arrays *, gc_resources *, gc_run_stats *, gc_error *) =
        has_a_result_for_each ? gc_run_separately
        : config->with_name   ? gc_run_named
                              : gc_run_joined;
    if (config->path_count > 1) return run_several(arrays, resources, stats, error);

    const gc_container *container = gc_arrays_open_file(arrays, error);
    if (!container) return false;
    const bool is_one_array = !gc_container_is_archive(container) ||
                              (container->is_exact && config->input.member_pattern_count == 1);
    if (is_one_array || run_several == gc_run_joined) return run_lone(arrays, resources, stats, error);
    return (!(config->mask_path || config->shard.parts) ||
            gc_container_lone_member(container, "name one with --member", error)) &&
           run_several(arrays, resources, stats, error);
}

bool gc_run(const gc_config *config, gc_run_stats *stats, gc_error *error) {
    const double start = gc_seconds();
    gc_resources resources;
    gc_resources_open(&resources);
    gc_config own = *config;
    gc_arrays arrays = gc_arrays_of(&own, 0, gc_config_path_count(config));
    const bool ok =
        gc_job_check_spelling(config, error) && (!own.with_name || gc_make_outputs_text(&own, error)) &&
        gc_members_span_files(&own.input, config->path_count, error) &&
        gc_list_read_files(config, &own.read_files, error) &&
        (config->emit != GC_EMIT_COUNT || gc_is_folder(config->output_paths[GC_MAIN_OUTPUT]) ||
         gc_check_name_for_text(config->output_paths[GC_MAIN_OUTPUT], config->output_format, error)) &&
        run_arrays(&arrays, &resources, stats, error);
    stats->seconds = gc_seconds() - start;
    gc_arrays_close_file(&arrays);
    gc_resources_close(&resources);
    gc_buffer_release(&own.read_files);
    free(own.input.pattern_has_matched);
    return ok;
}
