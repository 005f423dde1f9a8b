// A job takes one array from its input to its outputs.
#pragma once
#include "stream/config.h"
#include "stream/resources.h"

typedef struct gc_job {
    const gc_config *config;
    gc_resources *resources;
    gc_input input;
    gc_plan plan;
    gc_mask mask;
    gc_pipeline pipeline;
    gc_output outputs[GC_OUTPUTS];
    gc_sink *open_sinks[GC_OUTPUTS]; // those that it has opened
    size_t sink_count;
    gc_sink *replacing_input;  // one of those, or NULL
    gc_sink sinks[GC_OUTPUTS]; // last: they are pages long, and hold nothing until opened
} gc_job;

// Finds the mistakes that show without any input, so that they are told once and first.
bool gc_job_check_spelling(const gc_config *config, gc_error *error);
// Opens the input and parses the predicates for it. Both must be released even if this fails.
bool gc_job_open_input(const gc_config *config, gc_input *input, gc_plan *plan, gc_error *error);
// It must be abandoned even if this fails.
bool gc_job_open_sink(const gc_config *config, const char *path, gc_sink *sink, gc_error *error);

// A job must be closed even if opening it failed, and must not move before.
bool gc_job_open(gc_job *job, const gc_config *config, gc_resources *resources, gc_error *error);
// Opens the sinks. With `is_joined`, all of the configuration's files are inputs that will go into them.
bool gc_job_open_sinks(gc_job *job, bool is_joined, gc_error *error);
// Writes to the job's own sinks, or else goes on with the outputs of `first`.
bool gc_job_compact(gc_job *job, gc_job *first, gc_report *report, gc_error *error);
bool gc_job_publish(gc_job *job, gc_error *error);
void gc_job_close(gc_job *job);

// All five.
bool gc_job_run(const gc_config *config, gc_resources *resources, gc_report *report, gc_error *error);
