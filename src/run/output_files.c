#include "run/output_files.h"

#include "run/folder.h"
#include "run/job.h"
#include "schema/detect/foreign.h"

#include <stdlib.h>

const gc_format *gc_archive_format_of(const gc_config *config, size_t which) {
    const char *path = config->output_paths[which];
    if (which == GC_MAIN_OUTPUT ? config->emit == GC_EMIT_COUNT || config->report : !path) return NULL;
    const gc_format *format = config->output_format ? config->output_format
                              : gc_is_folder(path)  ? NULL
                                                    : gc_format_for_name(path);
    return format && format->writer->archive ? format : NULL;
}

bool gc_has_default_format(const gc_config *config, size_t which) {
    const char *path = config->output_paths[which];
    return !config->output_format && !gc_is_folder(path) && !gc_format_for_name(path) &&
           !gc_foreign_by_name(path);
}

gc_output_file *gc_output_files_add(gc_output_files *files, const gc_config *config, size_t which,
                                    const gc_format *archive_format, gc_error *error) {
    gc_output_file *file = gc_allocate(1, sizeof *file, error);
    if (!file) return NULL;
    *(files->first ? &files->last->next : &files->first) = file;
    files->last = file;
    file->sink = gc_job_open_sink(config, config->output_paths[which], error);
    file->archive = (gc_archive){archive_format, file->sink, .spool = -1};
    if (!file->sink) return NULL;
    files->has_temporary |= file->sink->temporary != NULL;
    for (const gc_output_file *other = files->first; other != file; other = other->next)
        if (gc_sink_is_same(other->sink, file->sink)) {
            gc_error_set(error, GC_BAD_REQUEST, "%s: two outputs would be this one file; give each its own",
                         file->sink->name.text);
            return NULL;
        }
    return file;
}

// An output that replaces the only copy of the data goes last, once all of them are on the disk.
bool gc_output_files_publish(const gc_output_files *files, gc_error *error) {
    bool is_in_place = false, ok = true;
    for (gc_output_file *file = files->first; ok && file; file = file->next) {
        is_in_place |= file->replaces_input;
        ok = !file->archive.format || gc_archive_finish(&file->archive, error);
    }
    gc_buffer in_order = {0};
    for (int replaces = 0; replaces <= 1; replaces++)
        for (const gc_output_file *file = files->first; ok && file; file = file->next)
            ok = file->replaces_input != replaces ||
                 (gc_sink_close(file->sink, is_in_place && file->sink->temporary, error) &&
                  gc_buffer_append(&in_order, &file->sink, sizeof(gc_sink *), error));
    ok = ok && gc_sinks_publish(GC_ITEMS(in_order, gc_sink *), GC_COUNT(in_order, gc_sink *), error);
    gc_buffer_release(&in_order);
    return ok;
}

void gc_output_files_release(gc_output_files *files) {
    for (gc_output_file *file; (file = files->first); free(file)) {
        files->first = file->next;
        gc_archive_release(&file->archive);
        gc_sink_free(file->sink);
    }
}
