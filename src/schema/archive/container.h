// An open file whose format is known. It holds one array, or is an archive of named ones.
#pragma once
#include "schema/format.h"

struct gc_container {
    gc_shown name;
    gc_reader reader; // of a lone array, until an input takes it over
    const gc_format *format;
    gc_buffer skipped;  // the lines that were, if the preamble is to be kept
    gc_buffer members;  // of gc_member
    gc_buffer metadata; // of an archive, as its format spells it
    uint64_t start;     // of an archive, in its reader
    bool is_replaced;   // by an output
    bool starts_within; // its file, as a standard input that is part read does
    bool is_exact;      // they were picked by their names, and not by globs
    bool has_match;     // for some pattern, or there are no patterns
};

// A container must be closed even if opening it failed. It must not move while it has inputs.
bool gc_container_open(gc_container *container, const gc_input_options *options, gc_error *error);
void gc_container_close(gc_container *container);

static inline bool gc_container_is_archive(const gc_container *container) {
    return container->format->archive != NULL;
}

static inline size_t gc_container_member_count(const gc_container *container) {
    return GC_COUNT(container->members, gc_member);
}

static inline const gc_member *gc_container_member(const gc_container *container, size_t number) {
    return GC_ITEMS(container->members, const gc_member) + number;
}

// Then a member's fault may have been the stream's, which the later members would only tell again.
static inline bool gc_container_stream_has_ended(const gc_container *container) {
    return !gc_reader_is_seekable(&container->reader) && gc_reader_is_exhausted(&container->reader);
}

// Whether the array is raw, or states only the size of its numbers. The member is NULL for a lone array.
bool gc_container_lacks_type(gc_container *container, const gc_member *member, bool *lacks_type,
                             gc_error *error);
// If it is raw, but looks like text, it becomes that.
bool gc_container_retry_as_text(gc_container *container, gc_error *error);

// For messages: FILE:MEMBER, or FILE if the member is NULL.
gc_shown gc_container_name(const gc_container *container, const gc_member *member);
// The one that is picked. NULL, with this remedy, if there are more.
const gc_member *gc_container_lone_member(const gc_container *container, const char *remedy, gc_error *error);

// Opens a reader at the start of a member's array. It must be closed even if this fails.
bool gc_container_open_member(gc_container *container, const gc_member *member, gc_reader *reader,
                              gc_error *error);
// For a seekable archive: the member's number of axes, and the length of the first if it has one.
bool gc_container_measure(gc_container *container, const gc_member *member, size_t *axes, uint64_t *rows,
                          gc_error *error);
// Copies an archive that is a stream to a scratch file, so that members can be read side by side.
bool gc_container_make_seekable(gc_container *container, gc_error *error);
bool gc_container_check_readable(const gc_container *container, const gc_member *member, gc_error *error);
// Unpicks the members that hold no numbers, with a warning, unless they were named exactly.
void gc_container_drop_non_numbers(gc_container *container, gc_warnings *warnings);
