#include "schema/archive/container.h"

#include "base/bits.h"
#include "io/file.h"
#include "io/spool.h"
#include "schema/detect/compressed.h"
#include "schema/detect/foreign.h"
#include "schema/detect/sniff.h"

#include <inttypes.h>
#include <stdio.h>

static bool skip_preamble(gc_reader *reader, const gc_input_options *options, gc_buffer *skipped,
                          gc_error *error) {
    uint64_t bytes, lines;
    if (!gc_reader_skip_bytes(reader, options->skip_bytes, &bytes, error) ||
        !gc_reader_skip_lines(reader, options->skip_lines, &lines,
                              options->text.keep_preamble || options->is_replaced ? skipped : NULL, error))
        return false;
    if (bytes < options->skip_bytes)
        return gc_fail(error, GC_BAD_DATA, "%s: the input ends after %" PRIu64 " bytes; lower --skip-bytes",
                       gc_reader_name(reader), bytes);
    return lines == options->skip_lines ||
           gc_fail(error, GC_BAD_DATA, "%s: the input ends after %" PRIu64 " lines; lower --skip-lines",
                   gc_reader_name(reader), lines);
}

gc_shown gc_container_name(const gc_container *container, const gc_member *member) {
    if (!member) return container->name;
    char name[2 * sizeof(gc_shown)];
    snprintf(name, sizeof name, "%s:%s", container->name.text, gc_show_string(member->name).text);
    return gc_show_string(name);
}

bool gc_container_open_member(gc_container *container, const gc_member *member, gc_reader *reader,
                              gc_error *error) {
    const gc_archive_methods *archive = container->format->archive;
    return gc_reader_open(reader,
                          gc_extent_open(&container->reader, member->extent,
                                         gc_container_name(container, member), error),
                          error) &&
           (!archive->unpack || archive->unpack(reader, member, error));
}

bool gc_container_measure(gc_container *container, const gc_member *member, size_t *axes, uint64_t *rows,
                          gc_error *error) {
    const gc_archive_methods *archive = container->format->archive;
    *axes = member->axes;
    *rows = member->axes ? member->shape[0] : 0;
    if (!archive->measure) return true;
    gc_reader reader;
    const bool ok = gc_container_open_member(container, member, &reader, error) &&
                    archive->measure(&reader, axes, rows, error);
    gc_reader_close(&reader);
    return ok;
}

bool gc_container_make_seekable(gc_container *container, gc_error *error) {
    gc_reader *reader = &container->reader;
    const size_t count = gc_container_member_count(container);
    if (gc_reader_is_seekable(reader) || !count) return true;
    const gc_extent last = gc_container_member(container, count - 1)->extent;
    return gc_spool_reader(reader, error) &&
           gc_extent_check_end(reader, reader->source->size, last.offset + last.size, error);
}

// A member that is named exactly gets its own, fuller message when it is opened.
static bool inspect(gc_container *container, gc_member *member, const gc_input_options *options,
                    gc_error *error) {
    const gc_archive_methods *archive = container->format->archive;
    if (!archive->inspect || member->unreadable_type || container->is_exact || options->is_carried)
        return true;
    gc_reader reader;
    const bool ok = gc_container_open_member(container, member, &reader, error) &&
                    archive->inspect(&reader, member, options->type != NULL, error);
    gc_reader_close(&reader);
    return ok;
}

static bool open_archive(gc_container *container, const gc_input_options *options, gc_error *error) {
    gc_reader *reader = &container->reader;
    container->start = reader->position;
    if (!container->format->archive->list(reader, &container->members, &container->metadata, error) ||
        !gc_members_pick(&container->members, options, gc_reader_name(reader), &container->is_exact,
                         &container->has_match, error))
        return false;
    gc_member *members = GC_ITEMS(container->members, gc_member), *last = NULL;
    const size_t count = GC_COUNT(container->members, gc_member);
    for (size_t k = 0; k < count; k++) {
        if (!members[k].is_picked) continue;
        if (!inspect(container, &members[k], options, error)) return false;
        if (!members[k].unreadable_type) last = &members[k];
    }
    if (last && !gc_reader_is_seekable(reader))
        last->extent.end_of_whole = members[count - 1].extent.offset + members[count - 1].extent.size;
    return true;
}

bool gc_container_open(gc_container *container, const gc_input_options *options, gc_error *error) {
    *container = (gc_container){.name = gc_show_string(gc_file_name(options->path)),
                                .is_replaced = options->is_replaced};
    gc_reader *reader = &container->reader;
    if (!gc_reader_open(reader, gc_file_open(options->path, error), error)) return false;
    container->starts_within = reader->position > 0;
    if (!gc_refuse_lfs_pointer(reader, error) || !gc_unpack_if_compressed(reader, options, error) ||
        !skip_preamble(reader, options, &container->skipped, error))
        return false;
    container->format = gc_format_for_input(reader, options, error);
    if (!container->format) return false;
    if (gc_container_is_archive(container)) return open_archive(container, options, error);
    return !options->member_pattern_count || gc_fail(error, GC_BAD_REQUEST,
                                                     "%s: this is read as %s, which has no members; leave "
                                                     "out --member, which is for npz and safetensors",
                                                     gc_reader_name(reader), container->format->name);
}

bool gc_container_lacks_type(gc_container *container, const gc_member *member, bool *lacks_type,
                             gc_error *error) {
    const gc_format *format =
        member && !member->shape && !member->unreadable_type ? &gc_npy_format : container->format;
    *lacks_type = format == &gc_raw_format;
    if (!format->lacks_type) return true;
    if (!member) return format->lacks_type(&container->reader, lacks_type, error);
    gc_reader reader;
    const bool ok = gc_container_open_member(container, member, &reader, error) &&
                    format->lacks_type(&reader, lacks_type, error);
    gc_reader_close(&reader);
    return ok;
}

bool gc_container_retry_as_text(gc_container *container, gc_error *error) {
    gc_reader *reader = &container->reader;
    if (container->format != &gc_raw_format) return true;
    if (!gc_reader_peek_all(reader, GC_SNIFFED_BYTES, error)) return false;
    const size_t size = gc_min(gc_reader_ahead_size(reader), GC_SNIFFED_BYTES);
    if (!gc_sniff_control_byte(gc_reader_ahead(reader), size)) container->format = &gc_text_format;
    return true;
}

bool gc_container_check_readable(const gc_container *container, const gc_member *member, gc_error *error) {
    if (!member->unreadable_type) return true;
    const char *advice = gc_advice_for_untyped(member->unreadable_type, strlen(member->unreadable_type));
    return gc_fail(error, GC_BAD_DATA, "%s: its type (%s) can't be read; %s",
                   gc_container_name(container, member).text, gc_show_string(member->unreadable_type).text,
                   advice ? advice
                   : container->is_exact
                       ? "convert it with astype and save it again"
                       : "convert it with astype and save it again, or name the others with --member");
}

void gc_container_drop_non_numbers(gc_container *container, gc_warnings *warnings) {
    for (size_t k = 0; k < GC_COUNT(container->members, gc_member); k++) {
        gc_member *member = GC_ITEMS(container->members, gc_member) + k;
        if (!member->is_picked || !member->holds_no_numbers) continue;
        gc_warn(warnings, "%s: passed over, since its type (%s) can't be read",
                gc_container_name(container, member).text, gc_show_string(member->unreadable_type).text);
        member->is_picked = false;
    }
}

const gc_member *gc_container_lone_member(const gc_container *container, const char *remedy,
                                          gc_error *error) {
    const gc_member *found = NULL;
    size_t picked = 0;
    for (size_t k = 0; k < gc_container_member_count(container); k++) {
        if (!gc_container_member(container, k)->is_picked) continue;
        found = gc_container_member(container, k);
        picked++;
    }
    if (picked == 1) return found;
    if (picked)
        gc_error_set(error, GC_BAD_REQUEST, "%s: one array is needed, but there are %zu: %s; %s",
                     container->name.text, picked, gc_members_list_names(&container->members, true).text,
                     remedy);
    else
        gc_error_set(error, GC_BAD_DATA, "%s: there is no array that can be read; --info lists what it holds",
                     container->name.text);
    return NULL;
}

void gc_container_close(gc_container *container) {
    gc_reader_close(&container->reader);
    gc_buffer_release(&container->skipped);
    gc_buffer_release(&container->metadata);
    gc_members_release(&container->members);
}
