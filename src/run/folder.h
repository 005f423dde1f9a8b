// Outputs in a folder: one for each array, named after it.
#pragma once
#include "run/config.h"

// It ends in a slash, or is a directory already. The path may be NULL.
bool gc_is_folder(const char *path);
// Refuses inputs whose outputs would have one name.
bool gc_folder_check_names(const gc_config *config, gc_error *error);

// Start from zero.
typedef struct {
    gc_buffer paths[GC_OUTPUTS];
} gc_placed_paths;

// Where an output of the job is a folder, puts in its place a file for the job's input or its member. The
// paths must outlast the job.
bool gc_folder_place_outputs(gc_config *job, const gc_member *member, gc_placed_paths *placed,
                             gc_error *error);
// Makes the directories on the way to them.
bool gc_folder_make(const gc_placed_paths *placed, gc_error *error);
void gc_placed_paths_release(gc_placed_paths *placed);

// Sets `is_replaced` if an output of this input would be that very file, were it no archive.
bool gc_folder_find_replaced(const gc_config *config, gc_input_options *input, gc_error *error);
// Whether outputs for the members of this input would go to a directory that is there already.
bool gc_folder_awaits_members(const gc_config *config, const char *input, gc_error *error);
