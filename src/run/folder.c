#include "run/folder.h"

#include "io/descriptor.h"
#include "io/file.h"

#include <errno.h>
#include <stdlib.h>

bool gc_is_folder(const char *path) {
    struct stat status;
    return path && *path && strcmp(path, "-") != 0 &&
           (path[strlen(path) - 1] == '/' || (stat(path, &status) == 0 && S_ISDIR(status.st_mode)));
}

static const char *base_name(const char *path) {
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

// A count or a report is text, whatever the input.
static bool is_report(const gc_config *config, size_t which) {
    return which == GC_MAIN_OUTPUT && (config->emit == GC_EMIT_COUNT || config->report);
}

static bool append_file_name(const gc_config *config, size_t which, const char *input, gc_buffer *path,
                             gc_error *error) {
    char room[PATH_MAX];
    const char *name = base_name(input), *unpacked = gc_path_unpacked(name, room);
    const char *dot = strrchr(unpacked, '.');
    const int stem = (int)(dot && dot != unpacked ? (size_t)(dot - unpacked) : strlen(unpacked));
    const gc_format *format = config->output_format;
    if (is_report(config, which) && unpacked[stem])
        return gc_buffer_printf(path, error, "%.*s.txt", stem, unpacked);
    if (!format || gc_format_suits_name(format, unpacked)) return gc_buffer_printf(path, error, "%s", name);
    return gc_buffer_printf(path, error, "%.*s.%s", stem, unpacked, gc_format_extension(format));
}

// Slashes are escaped so that no name leads elsewhere, and percent signs so that no two become one.
static bool append_member_name(const gc_config *config, size_t which, const char *name, gc_buffer *path,
                               gc_error *error) {
    bool ok = true;
    for (const uint8_t *at = (const uint8_t *)name; ok && *at; at++)
        ok = *at == '/' || *at == '%' || *at < ' ' || *at == 0x7F
                 ? gc_buffer_printf(path, error, "%%%02X", *at)
                 : gc_buffer_append(path, at, 1, error);
    const gc_format *format = config->output_format;
    return ok && gc_buffer_printf(path, error, ".%s",
                                  is_report(config, which) ? "txt"
                                  : format                 ? gc_format_extension(format)
                                                           : "npy");
}

typedef struct {
    size_t input; // its number
    gc_buffer name;
} named_output;

static int compare_outputs(const void *left, const void *right) {
    const named_output *a = left, *b = right;
    const int order = strcmp((const char *)a->name.data, (const char *)b->name.data);
    return order ? order : a->input < b->input ? -1 : 1;
}

static bool check_names(const gc_config *config, size_t which, gc_error *error) {
    const size_t count = config->path_count;
    named_output *outputs = gc_allocate(count, sizeof *outputs, error);
    bool ok = outputs != NULL;
    for (size_t k = 0; ok && k < count; k++) {
        outputs[k].input = k;
        ok = append_file_name(config, which, config->paths[k], &outputs[k].name, error);
    }
    if (ok) qsort(outputs, count, sizeof *outputs, compare_outputs);
    for (size_t k = 1; ok && k < count; k++) {
        const char *name = (const char *)outputs[k].name.data;
        // A name that ends in a slash is no file, and is reported as such.
        if (*name && strcmp((const char *)outputs[k - 1].name.data, name) == 0)
            ok = gc_fail(error, GC_BAD_REQUEST,
                         "%s and %s would both be written as %s; rename one, or run them apart",
                         gc_show_string(config->paths[outputs[k - 1].input]).text,
                         gc_show_string(config->paths[outputs[k].input]).text, gc_show_string(name).text);
    }
    for (size_t k = 0; outputs && k < count; k++)
        gc_buffer_release(&outputs[k].name);
    free(outputs);
    return ok;
}

bool gc_folder_check_names(const gc_config *config, gc_error *error) {
    for (size_t which = 0; which < GC_OUTPUTS; which++)
        if (gc_is_folder(config->output_paths[which]) && !check_names(config, which, error)) return false;
    return true;
}

static bool make_directories(char *path, gc_error *error) {
    char *name = strrchr(path, '/') + 1;
    const char first = *name;
    *name = '\0';
    const bool is_there = mkdir(path, 0777) == 0 || errno == EEXIST;
    *name = first;
    if (is_there) return true;
    for (char *slash = path; (slash = strchr(slash + 1, '/'));) {
        *slash = '\0';
        struct stat status;
        if (mkdir(path, 0777) != 0 && errno != EEXIST && stat(path, &status) != 0)
            return gc_fail(error, GC_IO_FAILED,
                           "%s: cannot make this directory: %s; check the name and its permissions",
                           gc_show_string(path).text, strerror(errno));
        *slash = '/';
    }
    return true;
}

static bool append_folder(const gc_config *config, size_t which, const char *input, bool is_for_members,
                          gc_buffer *path, gc_error *error) {
    const char *folder = config->output_paths[which];
    const bool needs_file_name = !is_for_members || config->path_count > 1;
    if (needs_file_name && gc_path_is_standard(input))
        return gc_fail(error, GC_BAD_REQUEST,
                       "%s: standard input has no name for an output in this folder; name a file in it",
                       gc_show_string(folder).text);
    return gc_buffer_printf(path, error, "%s%s", folder, folder[strlen(folder) - 1] == '/' ? "" : "/") &&
           (!is_for_members || !needs_file_name || gc_buffer_printf(path, error, "%s/", base_name(input)));
}

bool gc_folder_place_outputs(gc_config *job, const gc_member *member, gc_placed_paths *placed,
                             gc_error *error) {
    for (size_t which = 0; which < GC_OUTPUTS; which++) {
        gc_buffer *path = &placed->paths[which];
        if (!gc_is_folder(job->output_paths[which])) continue;
        if (!append_folder(job, which, job->input.path, member, path, error) ||
            !(member ? append_member_name(job, which, member->name, path, error)
                     : append_file_name(job, which, job->input.path, path, error)))
            return false;
        job->output_paths[which] = (const char *)path->data;
    }
    return true;
}

bool gc_folder_make(const gc_placed_paths *placed, gc_error *error) {
    for (size_t which = 0; which < GC_OUTPUTS; which++)
        if (placed->paths[which].size && !make_directories((char *)placed->paths[which].data, error))
            return false;
    return true;
}

bool gc_folder_find_replaced(const gc_config *config, gc_input_options *input, gc_error *error) {
    struct stat output, own;
    if (gc_path_is_standard(input->path) && (gc_is_folder(config->output_paths[GC_MAIN_OUTPUT]) ||
                                             gc_is_folder(config->output_paths[GC_REJECTS_OUTPUT])))
        return true;
    gc_config job = *config;
    job.input.path = input->path;
    gc_placed_paths placed = {0};
    const bool ok = gc_folder_place_outputs(&job, NULL, &placed, error);
    for (size_t which = 0; which < GC_OUTPUTS; which++)
        input->is_replaced |= !gc_path_is_standard(job.output_paths[which]) &&
                              stat(job.output_paths[which], &output) == 0 && S_ISREG(output.st_mode) &&
                              gc_file_status(input->path, &own) && gc_is_same_file(&output, &own);
    gc_placed_paths_release(&placed);
    return ok;
}

bool gc_folder_awaits_members(const gc_config *config, const char *input, gc_error *error) {
    bool is_there = false;
    for (size_t which = 0; which < GC_OUTPUTS; which++) {
        gc_buffer path = {0};
        is_there |= gc_is_folder(config->output_paths[which]) &&
                    append_folder(config, which, input, true, &path, error) &&
                    stat((const char *)path.data, &(struct stat){0}) == 0;
        gc_buffer_release(&path);
    }
    return is_there;
}

void gc_placed_paths_release(gc_placed_paths *placed) {
    for (size_t which = 0; which < GC_OUTPUTS; which++)
        gc_buffer_release(&placed->paths[which]);
}
