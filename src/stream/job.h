// One whole run, from a validated configuration to published outputs.
#pragma once
#include "stream/pipeline.h"
#include "stream/shard.h"

typedef enum { GC_USE_AUTO, GC_USE_CPU, GC_USE_GPU, GC_USE_KERNEL } gc_preference;

typedef struct {
    gc_input_options input;
    gc_predicates predicates;
    const char *mask_path; // or NULL
    bool invert;
    gc_emit emit;
    const char *output_paths[GC_OUTPUTS]; // NULL for standard output, and for no rejects
    gc_format output_format;              // or unknown, for the default
    uint64_t max_count;
    gc_shard shard;
    gc_preference preference;
    gc_kernel kernel;           // with GC_USE_KERNEL
    size_t threads, chunk_size; // or 0, for the default
    void (*on_progress)(void *context, const gc_totals *totals);
    void *context;
} gc_config;

// A configuration that limits nothing.
#define GC_DEFAULT_CONFIG ((gc_config){.input.limit = GC_UNLIMITED, .max_count = GC_UNLIMITED})

typedef struct {
    gc_totals totals;
    gc_kernel kernel;
    char reason[400];
    bool is_single_pass;
    size_t threads;
    double seconds, startup_seconds;
} gc_report;

// Opens the input and compiles the predicates for it. Both must be released even if this fails.
bool gc_prepare_input(const gc_config *config, gc_input *input, gc_tree *tree, gc_error *error);

// The sinks are the caller's, so that its signal handler can see their temporary names.
bool gc_job_run(const gc_config *config, gc_sink sinks[GC_OUTPUTS], gc_report *report, gc_error *error);
