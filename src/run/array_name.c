#include "run/array_name.h"

#include "io/file.h"
#include "schema/archive/member.h"

#include <inttypes.h>

bool gc_append_array_name(const gc_config *job, size_t which, gc_buffer *line, gc_error *error) {
    const gc_member *member = job->input.member;
    const bool has_both = member && job->path_count > 1;
    const char *first = member && !has_both ? member->name : gc_file_name(job->input.path);
    return (!gc_is_spreadsheet_name(job->output_paths[which]) ||
            gc_append_formula_guard(line, first, error)) &&
           gc_append_escaped(line, first, error) &&
           (!has_both ||
            (gc_buffer_append(line, ":", 1, error) && gc_append_escaped(line, member->name, error)));
}

bool gc_append_count(const gc_config *job, bool with_name, uint64_t count, gc_buffer *line, gc_error *error) {
    return (!with_name || (gc_append_array_name(job, GC_MAIN_OUTPUT, line, error) &&
                           gc_buffer_append(line, ":", 1, error))) &&
           gc_buffer_printf(line, error, "%" PRIu64 "\n", count);
}
