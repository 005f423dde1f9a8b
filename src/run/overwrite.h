// Keeps an output from destroying a file that the run reads.
#pragma once
#include "run/config.h"

// Lists the run's inputs, mask and lists, unless nothing that it writes could be one of them.
bool gc_list_read_files(const gc_config *config, gc_buffer *files, gc_error *error);

// The functions below take a configuration that has that list.

// Whether a file of this name is in it. The path may be NULL.
bool gc_is_read(const gc_config *config, const char *path);
// Fails if the output would replace one of them, unless that is the job's input and loses only what the user
// asked to drop, or is its mask and becomes a mask. `format` is NULL for a count; the inputs are NULL if the
// job has none of its own.
bool gc_check_overwrite(const gc_config *config, size_t which, const gc_format *format, const gc_input *input,
                        const gc_input *mask, bool *replaces_input, gc_error *error);
// Fails if the sink writes straight into an input or the mask, as after >>.
bool gc_check_direct_write(const gc_config *config, const gc_sink *sink, gc_error *error);
