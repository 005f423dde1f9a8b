#include "cli/info/info.h"

#include "base/bits.h"
#include "cli/info/view.h"
#include "cli/messages.h"

#include <stdio.h>
#include <stdlib.h>

enum { WIDEST_NAME = 60 };

typedef struct {
    const gc_info_view *view;
    size_t files; // printed so far
    int status;
    bool has_one_input;
} listing;

static void report(listing *l, const gc_error *failure) {
    fflush(stdout);
    gc_print_error(stderr, failure);
    l->status = l->has_one_input ? gc_exit_status(failure) : 1;
}

static int width_of_names(const gc_container *container) {
    size_t width = 0;
    for (size_t k = 0; k < gc_container_member_count(container); k++) {
        const gc_member *member = gc_container_member(container, k);
        if (member->is_picked) width = gc_max(width, gc_min(strlen(member->name), WIDEST_NAME));
    }
    return (int)width;
}

static void list_members(listing *l, gc_input_options options, const gc_file_facts *file) {
    const gc_container *container = options.container;
    const int width = width_of_names(container);
    l->view->begin_file(file, l->files++);
    for (size_t k = 0, printed = 0; k < gc_container_member_count(container); k++) {
        options.member = gc_container_member(container, k);
        if (!options.member->is_picked) continue;
        if (options.member->unreadable_type) {
            l->view->print_array(options.member, NULL, printed++, width);
            continue;
        }
        gc_description description;
        gc_error failure = {0};
        if (gc_describe(&description, &options, &failure))
            l->view->print_array(options.member, &description, printed++, width);
        gc_description_release(&description);
        if (failure.code == GC_OK) continue;
        report(l, &failure);
        if (gc_container_stream_has_ended(container)) break;
    }
    fputs(l->view->file_closing, stdout);
}

static void list_lone_array(listing *l, const gc_input_options *options, gc_file_facts *file) {
    gc_description description;
    gc_error failure = {0};
    if (gc_describe(&description, options, &failure)) {
        if (description.is_unknown) file->format = "unknown";
        l->view->begin_file(file, l->files++);
        l->view->print_array(NULL, &description, 0, 0);
        fputs(l->view->file_closing, stdout);
    } else {
        report(l, &failure);
    }
    gc_description_release(&description);
}

static void list_file(listing *l, gc_input_options options) {
    gc_container container;
    gc_error failure = {0};
    options.container = &container;
    if (gc_container_open(&container, &options, &failure)) {
        const gc_source *source = container.reader.source;
        gc_file_facts file = {options.path, &container, container.format->name, source->compression,
                              S_ISREG(source->file.st_mode) ? (uint64_t)source->file.st_size : GC_UNLIMITED};
        if (gc_container_is_archive(&container))
            list_members(l, options, &file);
        else
            list_lone_array(l, &options, &file);
    } else {
        report(l, &failure);
    }
    gc_container_close(&container);
}

int gc_print_info(const gc_config *config, bool as_json) {
    listing l = {as_json ? &gc_json_view : &gc_plain_view, .has_one_input = config->path_count <= 1};
    gc_input_options options = config->input;
    options.warnings = config->warnings;
    options.text.isa = gc_isa_best();
    gc_error failure = {0};
    const bool ok = gc_members_span_files(&options, config->path_count, &failure);
    fputs(l.view->opening, stdout);
    for (size_t k = 0; ok && k < gc_config_path_count(config); k++) {
        options.path = gc_config_path(config, k);
        list_file(&l, options);
    }
    fputs(l.view->closing, stdout);
    if (!ok || (!l.status && !gc_members_check_matched(&options, &failure))) {
        report(&l, &failure);
        l.status = gc_exit_status(&failure);
    }
    free(options.pattern_has_matched);
    return l.status;
}
