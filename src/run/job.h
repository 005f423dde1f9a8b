// A job takes one array from its input to its outputs.
#pragma once
#include "engine/plan.h"
#include "run/config.h"
#include "run/resources.h"

typedef struct gc_job {
    const gc_config *config;
    gc_resources *resources;
    gc_input input;
    gc_plan plan;
    gc_companion mask;
    gc_pipeline pipeline;
    gc_output outputs[GC_OUTPUTS];
    gc_destination destinations[GC_OUTPUTS]; // for those that are open
    gc_sink *sinks[GC_OUTPUTS];              // NULL for those that it has not opened
    gc_entry *entries[GC_OUTPUTS];           // or else members of archives that are not its own
    bool replaces_input[GC_OUTPUTS];
    gc_buffer names[GC_OUTPUTS]; // of the array, if lines start with it
} gc_job;

// Finds the mistakes that show without any input, so that they are told once and first.
bool gc_job_check_spelling(const gc_config *config, gc_error *error);
// Of the predicates and the chosen fields.
bool gc_job_find_references(const gc_config *config, gc_references *references, gc_error *error);
// Opens the input, and the mask unless that is NULL, and parses the predicates for them. All must be released
// even if this fails.
bool gc_job_open_input(const gc_config *config, gc_input *input, gc_companion *mask, gc_plan *plan,
                       gc_error *error);
// For an output of all the configuration's inputs if it `is_joined`, and else of its one. NULL on failure.
gc_sink *gc_job_open_sink(const gc_config *config, const char *path, gc_error *error);

// A job must be closed even if opening it failed, and must not move before.
bool gc_job_open(gc_job *job, const gc_config *config, gc_resources *resources, gc_error *error);
// Refuses outputs that would destroy what the run reads.
bool gc_job_check_overwrites(gc_job *job, gc_error *error);
// Likewise, and then opens the sinks.
bool gc_job_open_sinks(gc_job *job, gc_error *error);
// Writes to the job's own sinks, or else goes on with the outputs of `first`.
bool gc_job_compact(gc_job *job, gc_job *first, gc_run_stats *stats, gc_error *error);
// Ends the outputs, and gives them their names. With `held`, their closed sinks go there instead.
bool gc_job_publish(gc_job *job, gc_sink *held[GC_OUTPUTS], gc_error *error);
void gc_job_close(gc_job *job);

// The parts of those, for whoever gives a job its columns and destinations. Closing it closes them too.
void gc_job_start(gc_job *job, const gc_config *config, gc_resources *resources);
gc_predicates gc_job_predicates(const gc_config *config);
gc_input_options gc_job_input_options(const gc_config *config);
gc_output_kind gc_job_output_kind(const gc_config *config, size_t which);
gc_output_options gc_job_output_options(const gc_job *job, size_t which);
// Compiles the plan, begins the outputs, runs the pipeline and verifies the inputs.
bool gc_job_execute(gc_job *job, gc_run_stats *stats, gc_error *error);
bool gc_job_write_count(const gc_job *job, const gc_sink *sink, gc_error *error);

// Opens, compacts, publishes and closes.
bool gc_job_run(const gc_config *config, gc_resources *resources, gc_sink *held[GC_OUTPUTS],
                gc_run_stats *stats, gc_error *error);
