// How results name the array of a job: FILE, MEMBER, or FILE:MEMBER if there are several files.
#pragma once
#include "run/config.h"

// For that output. Control bytes are escaped, and a spreadsheet gets no formula.
bool gc_append_array_name(const gc_config *job, size_t which, gc_buffer *line, gc_error *error);
// NAME:COUNT, or the count alone, and a line feed.
bool gc_append_count(const gc_config *job, bool with_name, uint64_t count, gc_buffer *line, gc_error *error);
