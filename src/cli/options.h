// The command line, as one validated request.
#pragma once
#include "cli/bench/bench.h"
#include "run/job.h"

typedef enum { GC_COMPACT, GC_INFO, GC_BENCH, GC_HELP, GC_FULL_HELP, GC_VERSION } gc_action;
typedef enum { GC_PROGRESS_AUTO, GC_PROGRESS_YES, GC_PROGRESS_NO } gc_progress_choice;

typedef struct {
    gc_action action;
    gc_config config;
    gc_bench_sizes sizes;
    gc_progress_choice progress;
    bool stats, json, quiet;
    // Of const char *, behind the configuration's lists:
    gc_buffer paths, types, members, predicates, missing, fields;
    gc_buffer list_files; // of gc_list_file
} gc_request;

// A request must be released even if this fails.
bool gc_parse_options(int argc, char **argv, gc_request *request, gc_error *error);
void gc_release_request(gc_request *request);
// How many of the inputs are standard input.
size_t gc_standard_inputs(const gc_config *config);
