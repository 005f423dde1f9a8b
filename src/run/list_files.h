// Reads the files that predicates name as @FILE, once for all inputs.
#pragma once
#include "pred/predicates.h"

// `files` is what gc_find_list_files gave. One that can't be read keeps its error, for the parser to report
// with its place.
void gc_read_list_files(gc_buffer *files);
void gc_release_list_files(gc_buffer *files);
