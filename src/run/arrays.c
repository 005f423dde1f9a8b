#include "run/arrays.h"

#include "base/bits.h"
#include "io/file.h"
#include "run/folder.h"

#include <stdatomic.h>
#include <stdlib.h>

struct gc_open_file {
    gc_container container;
    const char *path;
    atomic_size_t users; // its arrays, and the list while more may be taken
};

static void release_file(gc_open_file *file) {
    if (!file || --file->users) return;
    gc_container_close(&file->container);
    free(file);
}

void gc_arrays_close_file(gc_arrays *arrays) {
    release_file(arrays->file);
    arrays->file = NULL;
}

// 0 for a stream.
static uint64_t stored_size(const gc_container *container) {
    const struct stat *status = &container->reader.source->file;
    return S_ISREG(status->st_mode) ? (uint64_t)status->st_size : 0;
}

static uint64_t unpicked_size(const gc_container *container) {
    if (!gc_container_is_archive(container)) return 0;
    uint64_t size = stored_size(container);
    for (size_t k = 0; k < gc_container_member_count(container); k++) {
        const gc_member *member = gc_container_member(container, k);
        if (member->is_picked) size -= gc_min(size, member->extent.size);
    }
    return size;
}

gc_container *gc_arrays_open_file(gc_arrays *arrays, gc_error *error) {
    if (arrays->file) return &arrays->file->container;
    const gc_config *config = arrays->config;
    gc_input_options options = config->input;
    options.path = gc_config_path(config, arrays->next_path++);
    options.warnings = config->warnings;
    if (!gc_folder_find_replaced(config, &options, error)) return NULL;
    gc_open_file *file = arrays->file = gc_allocate(1, sizeof *file, error);
    if (!file) return NULL;
    file->path = options.path;
    file->users = 1;
    arrays->next_member = 0;
    if (gc_container_open(&file->container, &options, error)) {
        if (!arrays->keeps_non_numbers) gc_container_drop_non_numbers(&file->container, config->warnings);
        arrays->bytes_passed += unpicked_size(&file->container);
        return &file->container;
    }
    gc_arrays_close_file(arrays);
    return NULL;
}

static bool take_member(gc_arrays *arrays, gc_array *array) {
    const gc_container *container = &arrays->file->container;
    while (arrays->next_member < gc_container_member_count(container)) {
        const gc_member *member = gc_container_member(container, arrays->next_member++);
        if (!member->is_picked) continue;
        arrays->file->users++;
        *array = (gc_array){arrays->file,    arrays->file->path,
                            member,          member->extent.size,
                            arrays->taken++, .is_in_stream = !gc_reader_is_seekable(&container->reader)};
        return true;
    }
    return false;
}

static void take_whole_file(gc_arrays *arrays, gc_array *array) {
    *array = (gc_array){arrays->file, arrays->file->path, .size = stored_size(&arrays->file->container),
                        .number = arrays->taken++};
    arrays->file = NULL;
}

gc_arrays_result gc_arrays_next(gc_arrays *arrays, gc_array *array, gc_error *error) {
    for (; arrays->file || arrays->next_path < arrays->end_path; gc_arrays_close_file(arrays)) {
        const gc_container *container = gc_arrays_open_file(arrays, error);
        if (!container) return arrays->taken++, GC_BAD_FILE;
        if (!gc_container_is_archive(container)) return take_whole_file(arrays, array), GC_FOUND_ARRAY;
        if (take_member(arrays, array)) return GC_FOUND_ARRAY;
    }
    return GC_NO_MORE_ARRAYS;
}

bool gc_arrays_next_lone(gc_arrays *arrays, gc_array *array, gc_error *error) {
    const gc_config *config = arrays->config;
    const char *remedy =
        config->mask_path || config->shard.parts
            ? "name one with --member"
            : "name one with --member, or do them all with --count, --with-name or --output DIR/";
    const gc_container *container = gc_arrays_open_file(arrays, error);
    const bool ok =
        container &&
        (!gc_container_is_archive(container) || gc_container_lone_member(container, remedy, error)) &&
        gc_arrays_next(arrays, array, error) == GC_FOUND_ARRAY;
    gc_arrays_close_file(arrays);
    return ok;
}

bool gc_arrays_stream_has_ended(const gc_arrays *arrays) {
    return gc_container_stream_has_ended(&arrays->file->container);
}

bool gc_arrays_share_checksum(const gc_arrays *arrays) {
    return arrays->file && arrays->file->container.reader.source->compression;
}

bool gc_arrays_has_more_members(const gc_arrays *arrays) {
    const gc_container *container = &arrays->file->container;
    for (size_t k = arrays->next_member; k < gc_container_member_count(container); k++)
        if (gc_container_member(container, k)->is_picked) return true;
    return false;
}

bool gc_arrays_verify(const gc_arrays *arrays, gc_error *error) {
    return gc_source_verify(arrays->file->container.reader.source, error);
}

bool gc_array_stem(const gc_array *array, gc_buffer *name, gc_error *error) {
    if (array->member || gc_path_is_standard(array->path))
        return gc_buffer_printf(name, error, "%s", array->member ? array->member->name : "stdin");
    char room[PATH_MAX];
    const char *slash = strrchr(array->path, '/'),
               *base = gc_path_unpacked(slash ? slash + 1 : array->path, room);
    const char *dot = strrchr(base, '.');
    return gc_buffer_printf(name, error, "%.*s",
                            (int)(dot && dot != base ? (size_t)(dot - base) : strlen(base)), base);
}

gc_config gc_array_config(const gc_array *array, const gc_config *config) {
    gc_config own = *config;
    own.predicates.array_number = array->number;
    own.input.path = array->path;
    own.input.container = &array->file->container;
    own.input.member = array->member;
    own.input.is_replaced = array->file->container.is_replaced;
    return own;
}

void gc_array_blame(const gc_array *array, const gc_error *failure, gc_error *error) {
    const gc_shown name = gc_container_name(&array->file->container, array->member);
    const size_t length = strlen(name.text);
    if (strncmp(failure->message, name.text, length) == 0 && failure->message[length] == ':')
        gc_error_pass_on(error, failure);
    else
        gc_error_wrap(error, failure, "%s: ", name.text);
}

void gc_array_release(gc_array *array) {
    release_file(array->file);
    array->file = NULL;
}
