#include "run/overwrite.h"

#include "io/file.h"
#include "schema/archive/container.h"

#include <stdlib.h>
#include <unistd.h>

typedef enum { INPUT, MASK, LIST } role;
static const char *const role_names[] = {"input", "mask", "list"};

typedef struct {
    dev_t device;
    ino_t inode;
    role role;
    const char *path;
} read_file;

static int compare_files(const void *left, const void *right) {
    const read_file *a = left, *b = right;
    if (a->device != b->device) return a->device < b->device ? -1 : 1;
    return (a->inode > b->inode) - (a->inode < b->inode);
}

static bool add_file(gc_buffer *files, const char *path, role role, gc_error *error) {
    struct stat status;
    return !gc_file_status(path, &status) || !S_ISREG(status.st_mode) ||
           gc_buffer_append(files, &(read_file){status.st_dev, status.st_ino, role, path}, sizeof(read_file),
                            error);
}

bool gc_list_read_files(const gc_config *config, gc_buffer *files, gc_error *error) {
    struct stat status;
    if (!config->output_paths[GC_MAIN_OUTPUT] && !config->output_paths[GC_REJECTS_OUTPUT] &&
        (fstat(STDOUT_FILENO, &status) != 0 || !S_ISREG(status.st_mode)))
        return true;
    bool ok = !config->mask_path || add_file(files, config->mask_path, MASK, error);
    for (size_t k = 0; ok && k < gc_config_path_count(config); k++)
        ok = add_file(files, gc_config_path(config, k), INPUT, error);
    for (size_t k = 0; ok && k < config->predicates.list_file_count; k++)
        ok = add_file(files, config->predicates.list_files[k].path, LIST, error);
    if (files->size) qsort(files->data, GC_COUNT(*files, read_file), sizeof(read_file), compare_files);
    return ok;
}

// Gives every use of one file, and returns their number.
static size_t find_uses(const gc_config *config, const struct stat *status, const read_file **first) {
    const read_file *files = GC_ITEMS(config->read_files, const read_file),
                    key = {.device = status->st_dev, .inode = status->st_ino};
    const size_t count = GC_COUNT(config->read_files, read_file);
    *first = count ? bsearch(&key, files, count, sizeof key, compare_files) : NULL;
    if (!*first) return 0;
    while (*first > files && compare_files(*first - 1, &key) == 0)
        --*first;
    size_t uses = 1;
    while (*first + uses < files + count && compare_files(*first + uses, &key) == 0)
        uses++;
    return uses;
}

static size_t find_uses_by_name(const gc_config *config, const char *path, const read_file **first) {
    struct stat status;
    return !gc_path_is_standard(path) && stat(path, &status) == 0 ? find_uses(config, &status, first) : 0;
}

bool gc_is_read(const gc_config *config, const char *path) {
    return find_uses_by_name(config, path, &(const read_file *){NULL}) > 0;
}

// What the input would lose beyond what the user asked to drop, or NULL.
static const char *find_loss(const gc_config *config, size_t which, const gc_format *format,
                             const gc_input *input, gc_error *error) {
    const gc_input_options *options = &config->input;
    const gc_container *container = options->container;
    if (options->member && format != container->format) return "its other contents";
    if (which == GC_MAIN_OUTPUT && config->emit != GC_EMIT_VALUES) return "its values";
    if (gc_lists_choose_only_positions(config->fields, &input->layout, error)) return "its values";
    const gc_codec *codec = gc_codec_for_name(config->output_paths[which]);
    const char *compression = (options->member ? &container->reader : &input->reader)->source->compression;
    if ((!options->member && format != input->format) || config->with_name ||
        (compression && (!codec || strcmp(codec->name, compression) != 0)))
        return "its format";
    if (options->skip_bytes || container->starts_within ||
        (options->skip_lines && !format->takes_text_options))
        return "what is skipped";
    if (config->shard.parts > 1) return "the other parts";
    return options->limit != GC_UNLIMITED ? "what follows the --limit" : input->unwritten;
}

bool gc_check_overwrite(const gc_config *config, size_t which, const gc_format *format, const gc_input *input,
                        const gc_input *mask, bool *replaces_input, gc_error *error) {
    const char *path = config->output_paths[which];
    const read_file *use;
    for (size_t left = find_uses_by_name(config, path, &use); left > 0; left--, use++) {
        const bool stays_mask = use->role == MASK && mask && which == GC_MAIN_OUTPUT &&
                                config->emit == GC_EMIT_MASK && config->shard.parts <= 1 &&
                                !gc_container_is_archive(mask->own_container);
        if (stays_mask) continue;
        const bool is_own = use->role == INPUT && input && use->path == config->input.path;
        const char *loss = is_own ? find_loss(config, which, format, input, error) : "its contents";
        if (loss)
            return gc_fail(error, GC_BAD_REQUEST,
                           "%s: this would replace the %s %s, and lose %s; give the %s another name",
                           gc_show_string(path).text, role_names[use->role],
                           gc_show_string(gc_file_name(use->path)).text, loss,
                           which == GC_MAIN_OUTPUT ? "output" : "rejects");
        *replaces_input = true;
    }
    return error->code == GC_OK;
}

bool gc_check_direct_write(const gc_config *config, const gc_sink *sink, gc_error *error) {
    const read_file *use;
    for (size_t left = sink->temporary ? 0 : find_uses(config, &sink->status, &use); left > 0; left--, use++)
        if (use->role != LIST)
            return gc_fail(
                error, GC_BAD_DATA,
                "%s: the output is also the input file; to replace the input, name it with --output",
                sink->name.text);
    return true;
}
