// Outputs in a folder: one for each array, named after it.
#pragma once
#include "stream/arrays.h"

// It ends in a slash, or is a directory already. The path may be NULL.
bool gc_is_folder(const char *path);
// Refuses inputs whose outputs would have one name.
bool gc_folder_check_names(const gc_config *config, gc_error *error);

// Start from zero.
typedef struct {
    gc_buffer paths[GC_OUTPUTS];
} gc_placed_paths;

// Where an output of the array's job is a folder, puts a file in it in its place, and makes the directories
// on the way. The paths must outlast the job.
bool gc_folder_place_outputs(gc_config *job, const gc_array *array, gc_placed_paths *placed, gc_error *error);
void gc_placed_paths_release(gc_placed_paths *placed);
