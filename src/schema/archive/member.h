// The named arrays of an archive.
#pragma once
#include "base/types.h"
#include "io/extent.h"
#include "schema/options.h"

enum { GC_MAX_MEMBERS = 1000000 };

// What it points to is its own.
struct gc_member {
    char *name;
    gc_extent extent;
    char *unreadable_type; // or NULL
    bool holds_no_numbers; // so that passing over it leaves no result out
    bool is_picked;

    // Of bare elements. If the bytes start with an npy header instead, the shape is NULL.
    uint64_t *shape;
    size_t axes;
    gc_type type;
    bool is_complex; // with two parts of that type

    bool is_deflated;
    uint64_t unpacked_size;
    uint32_t crc;
};

// What a format that holds members adds to its row.
typedef struct {
    // Adds a gc_member for each, in stored order, and keeps what else a copy should state. Both are released
    // even if this fails.
    bool (*list)(gc_reader *reader, gc_buffer *members, gc_buffer *metadata, gc_error *error);
    // Optional: stacks whatever turns the member's stored bytes into its array.
    bool (*unpack)(gc_reader *reader, const gc_member *member, gc_error *error);
    // Optional: reads the start of the array, to set `unreadable_type` where the list could not.
    bool (*inspect)(gc_reader *reader, gc_member *member, bool has_type, gc_error *error);
    // Optional, if the list has no shapes: reads the start of the array, of any type, for its number of axes
    // and the length of the first.
    bool (*measure)(gc_reader *reader, size_t *axes, uint64_t *rows, gc_error *error);
} gc_archive_methods;

// Adds one with a copy of the name and no more. The result is good until the next is added, or NULL.
gc_member *gc_member_add(gc_buffer *members, const char *name, size_t length, const char *file,
                         gc_error *error);
bool gc_member_set_text(char **field, const char *text, size_t length, gc_error *error);
bool gc_members_fail_too_many(const char *file, gc_error *error);
void gc_members_release(gc_buffer *members);

// Marks those that a pattern names exactly, or else matches as a glob; with no patterns, all. *is_exact says
// that no pattern matched as a glob.
bool gc_members_pick(const gc_buffer *members, const gc_input_options *options, const char *file,
                     bool *is_exact, bool *has_match, gc_error *error);
// Over several files, as the shards of a checkpoint, a pattern need match in only one. The first allocates
// `pattern_has_matched`, for free(); the second is for when all the files have been opened.
bool gc_members_span_files(gc_input_options *options, size_t files, gc_error *error);
bool gc_members_check_matched(const gc_input_options *options, gc_error *error);

// How to read an array of this npy type, with its quotes, if it may be floats that NumPy lacks; or NULL.
const char *gc_advice_for_untyped(const char *type, size_t length);

typedef struct {
    char text[1200];
} gc_member_names;

// For a message: the first few names, of the picked members or of all.
gc_member_names gc_members_list_names(const gc_buffer *members, bool only_picked);
