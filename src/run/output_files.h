// The outputs of a run that all appear, or none.
#pragma once
#include "run/config.h"

typedef struct gc_output_file {
    gc_sink *sink;
    gc_archive archive; // with no format, unless it is one
    bool replaces_input;
    struct gc_output_file *next;
} gc_output_file;

// Start from zero.
typedef struct {
    gc_output_file *first, *last;
    bool has_temporary; // so the inputs' checksums must pass first
} gc_output_files;

// The archive format that this output of the run is to have by --to or its name, or NULL.
const gc_format *gc_archive_format_of(const gc_config *config, size_t which);
// Whether neither of them says anything of its format.
bool gc_has_default_format(const gc_config *config, size_t which);

// Opens that output, as an archive unless the format is NULL. Returns NULL on failure.
gc_output_file *gc_output_files_add(gc_output_files *files, const gc_config *config, size_t which,
                                    const gc_format *archive_format, gc_error *error);
// Finishes the archives, and gives all their names.
bool gc_output_files_publish(const gc_output_files *files, gc_error *error);
void gc_output_files_release(gc_output_files *files);
