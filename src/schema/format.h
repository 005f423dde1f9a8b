// What a format provides. Nothing above formats/ asks which one an input or an output has.
#pragma once
#include "base/field_uses.h"
#include "base/string_set.h"
#include "io/reader.h"
#include "schema/archive/member.h"

#include <limits.h>

typedef struct gc_input gc_input;
typedef struct gc_output gc_output;
typedef struct gc_archive gc_archive;
typedef struct gc_entry gc_entry;

// The format that bids the most gets the input.
enum {
    GC_NO_BID = 0,
    GC_BID_AS_LAST_RESORT = 1,
    GC_BID_BY_OPTIONS = 2,
    GC_BID_BY_NAME = 3,
    GC_BID_BY_CONTENT = 4
};

// What a format has to go on when it opens an input.
typedef struct {
    const gc_input_options *options;
    const gc_layout *type; // the one given, or NULL
    const gc_references *references;
    uint64_t lines_skipped;
    const gc_buffer *skipped; // those lines, if the preamble is to be kept
    size_t name_count;        // of the names that its columns will be given
} gc_open_request;

// What the writer of an archive adds. Each member is an output of its own, with an entry (archive/writer.h).
typedef struct {
    // Members are written as they end, each after what `format_header` gives. If not, `finish` writes them.
    bool is_sequential;
    // Optional, all three. The second turns a member's next bytes into those that are stored.
    bool (*begin_member)(gc_entry *entry, gc_error *error);
    bool (*pack)(gc_entry *entry, gc_string *bytes, bool is_last, gc_error *error);
    void (*close_member)(void *state);
    // Describes the member, whose place and size are now known.
    bool (*end_member)(gc_entry *entry, const gc_output *output, gc_error *error);
    // These take an archive of the same format: a member as it is, and optionally its files that are none.
    bool (*copy_member)(gc_entry *entry, gc_container *from, const gc_member *member, gc_error *error);
    bool (*copy_other_files)(gc_archive *archive, gc_container *from, gc_error *error);
    bool (*finish)(gc_archive *archive, gc_error *error);
} gc_archive_writer;

// What a header states of some elements beyond their count, such as bounds, in a form of the writer's own.
// All zeros stand for no elements.
typedef struct {
    uint64_t words[32];
} gc_digest;

typedef struct {
    bool takes_stored; // unless fields are chosen, it gets stored records and not computed fields
    bool is_text;      // elements are written as lines of numbers; else they are packed
    bool states_count; // in its header, whose size must not depend on it up to the output's largest_count
    // Optional: refuses elements that it can't hold, and adapts the output to the others.
    bool (*open)(gc_output *output, gc_error *error);
    // Optional: what goes before the elements. It may also refuse to write them.
    bool (*format_header)(const gc_output *output, uint64_t count, gc_buffer *header, gc_error *error);
    // Optional, from any thread: fills an empty digest from a chunk's elements, as they will be written.
    void (*digest)(const gc_output *output, const uint8_t *elements, size_t count, gc_digest *digest);
    // With that, and in the order of the chunks: adds one to the output's own.
    void (*merge)(gc_digest *total, const gc_digest *part);
    // Optional: gives gc_output_write what goes after the elements. The first input is still open.
    bool (*write_trailer)(gc_output *output, gc_error *error);
    // Only for text: appends whole lines to `named`, each after a new first cell, which is the array's name
    // or the heading for that.
    bool (*add_name)(const gc_output *output, gc_buffer *lines, bool is_header, gc_buffer *named,
                     gc_error *error);
    const gc_archive_writer *archive; // or NULL
} gc_writer;

struct gc_format {
    const char *name;
    const char *extensions[4]; // of outputs that get this format by default
    const char *magic;         // or NULL; an input that starts with it is bid for by content
    // NULL if it can hold any array. Else the one kind of thing that it holds: positions and flags then go
    // to another format by default.
    const char *family;
    bool takes_text_options;
    // Optional, in place of a magic: says whether the content is in this format, looking ahead as far as it
    // must. It is not asked once bytes or lines have been skipped.
    bool (*probe)(gc_reader *reader, const gc_input_options *options, bool *is_found, gc_error *error);
    // Optional. The first bytes are ahead in the reader.
    int (*bid)(const gc_reader *reader, const gc_input_options *options);
    // Optional: looks ahead to say whether the array states the size of its numbers, but not their type.
    bool (*lacks_type)(gc_reader *reader, bool *lacks_type, gc_error *error);
    // Sets the layout, and leaves the reader at the first element. For text it sets a decoder, and for
    // fields that are not stored as they are seen, `computed`.
    bool (*open)(gc_input *input, const gc_open_request *request, gc_error *error);
    // Optional, with gc_input_promise: reads and checks all that follows the last element.
    bool (*read_trailer)(gc_input *input, gc_error *error);
    // Optional: a known fault of headers by which just these elements are found, and none is lost; or NULL.
    const char *(*explain_shortfall)(const gc_input *input, uint64_t found);
    // Optional: gives its own error for that, in place of the usual one.
    bool (*fail_cut_short)(const gc_input *input, uint64_t found, gc_error *error);
    // Optional: frees the input's `state`.
    void (*close)(void *state);
    // Optional: what else that a shared header would state differs between two inputs with one layout, or
    // NULL.
    const char *(*difference)(const gc_input *a, const gc_input *b);
    // Optional: appends a few words for people, on what the layout and the shape don't tell.
    bool (*describe)(const gc_input *input, gc_buffer *details, gc_error *error);
    const gc_writer *writer;           // or NULL
    const gc_archive_methods *archive; // in place of `open`, if it holds named arrays
};

// In formats/table.c. Ends with NULL.
extern const gc_format *const gc_formats[];
// Any array can be written in these, so they are the defaults.
extern const gc_format gc_raw_format, gc_text_format, gc_npy_format;

// Looks at the first bytes, and gives the format that was asked for, or else the highest bidder. NULL on
// failure.
const gc_format *gc_format_for_input(gc_reader *reader, const gc_input_options *options, gc_error *error);
// The one that can be written and whose extension the path has, or NULL. The path may be NULL.
const gc_format *gc_format_for_name(const char *path);
bool gc_format_suits_name(const gc_format *format, const char *path);
// The usual one, without its dot.
const char *gc_format_extension(const gc_format *format);
// That of a compression is passed over.
bool gc_path_has_extension(const char *path, const char *extension);
// The path without the extension of a compression: "a.tsv" for "a.tsv.gz". It is NULL if the path is.
const char *gc_path_unpacked(const char *path, char room[PATH_MAX]);
