// What one run is asked to do, and what it reports.
#pragma once
#include "base/field_uses.h"
#include "engine/kernels.h"
#include "pred/predicates.h"
#include "reports/table.h"
#include "run/pipeline.h"
#include "run/shard.h"

enum { GC_MAIN_OUTPUT, GC_REJECTS_OUTPUT, GC_OUTPUTS };

typedef enum {
    GC_EMIT_VALUES,
    GC_EMIT_INDEX,
    GC_EMIT_MASK,
    GC_EMIT_SCAN,
    GC_EMIT_COUNT,
    GC_EMIT_REPORT // last, so that each report can be a choice of its own from here on
} gc_emit;

typedef enum { GC_USE_AUTO, GC_USE_CPU, GC_USE_GPU, GC_USE_KERNEL } gc_preference;

typedef struct {
    const char *const *paths; // of the inputs; with none, the one input has the path in its options
    size_t path_count;
    gc_input_options input;
    bool is_together; // the inputs are the columns of one array; then these are for the raw ones:
    const char *const *types;
    size_t type_count;
    gc_predicates predicates;
    const char *mask_path;           // or NULL
    const gc_references *references; // of the predicates and fields, if found once for many jobs
    bool invert;
    gc_emit emit;
    const gc_report *report;              // with GC_EMIT_REPORT
    bool omits_count;                     // which is only reported, since whoever runs the job writes it
    gc_sink *report_sink;                 // with that, takes a report's text in place of the main output
    gc_field_lists fields;                // to write, of the kept and the rejected elements
    const char *output_paths[GC_OUTPUTS]; // NULL for standard output, and for no rejects
    const gc_format *output_format;       // or NULL, for the default
    bool with_name;                       // every line starts with its array's name
    gc_shared_header *headers;            // with that, one for each output if arrays share them; else NULL
    bool is_joined;                       // other inputs share the outputs
    bool writes_files;                    // that appear only when they are whole, as a job's counts may
    bool shares_checksum;                 // with later members, so whoever runs the job verifies it
    gc_buffer read_files;                 // see overwrite.h
    uint64_t max_count;
    gc_shard shard;
    gc_preference preference;
    gc_kernel kernel;            // with GC_USE_KERNEL
    size_t threads, chunk_size;  // or 0, for the default
    gc_warnings *warnings;       // or NULL; a job hands it to its input and its predicates
    gc_temporaries *temporaries; // the caller's, so that its signal handler can remove them
    void (*on_failure)(void *context, const gc_error *failure); // of one input, after which the run goes on
    void (*on_progress)(void *context, const gc_totals *totals);
    void *context;
} gc_config;

// A configuration that limits nothing.
#define GC_DEFAULT_CONFIG ((gc_config){.input.limit = GC_UNLIMITED, .max_count = GC_UNLIMITED})

static inline size_t gc_config_path_count(const gc_config *config) {
    return config->path_count ? config->path_count : 1;
}

static inline const char *gc_config_path(const gc_config *config, size_t number) {
    return config->path_count ? config->paths[number] : config->input.path;
}

// Why a run has the kernel that it has.
typedef enum {
    GC_REASON_ASKED_FOR,
    GC_REASON_NO_GPU_KERNELS,
    GC_REASON_LIBM,
    GC_REASON_SMALL_INPUT,
    GC_REASON_PARSING,
    GC_REASON_STREAM,
    GC_REASON_MAX_COUNT,
    GC_REASON_GPU_FAILED, // with gpu_error
    GC_REASON_ESTIMATE,   // with the estimate
} gc_reason;

typedef struct {
    gc_totals totals;
    gc_kernel kernel;
    gc_reason reason;
    gc_error gpu_error; // why the GPU, or else its single pass, could not be used
    struct {
        double cpu_seconds, gpu_seconds;
        unsigned cpus;
    } estimate;
    bool is_single_pass;
    size_t threads;
    size_t failures; // inputs that went to `on_failure`
    double seconds, startup_seconds;
} gc_run_stats;
