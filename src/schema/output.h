// One output in any format: its header, and its elements as that format spells them.
#pragma once
#include "io/sink.h"
#include "schema/archive/writer.h"
#include "schema/fields/recoding.h"
#include "schema/input.h"
#include "schema/report.h"

// The header of the first of the arrays that share an output. Start from zero, and release the text.
typedef struct {
    bool is_set;
    gc_buffer text;
} gc_shared_header;

// Every line may start with its array's name.
typedef struct {
    const char *name;         // or NULL, if lines have none
    gc_shared_header *header; // or NULL, if the array has the output to itself
} gc_naming;

typedef struct {
    const char *path, *input_path; // or NULL
    bool is_terminal, replaces_input;
    const gc_format *format; // or NULL, for the default
    bool has_values;         // the input's own elements; else numbers of this type:
    gc_type number_type;
    gc_field_lists fields;   // of the values; all of them if there are no lists
    char delimiter;          // between a record's fields, as text; '\0' for the default
    bool omits_header;       // one that states no count, since an earlier part has it
    const gc_report *report; // or NULL, for the elements themselves
    const gc_buffer *uses;   // of gc_use: what the predicate tests, for a report
    gc_isa isa;              // of the kernels for that
    // NULL, or an earlier input's output to go on with. This one is then neither begun nor ended.
    gc_output *joined;
    bool is_shared;  // later inputs may go on with this one
    gc_entry *entry; // of the archive that it is a member of, or NULL
    gc_naming naming;
} gc_output_options;

struct gc_output {
    gc_sink *sink;
    const gc_format *format;
    const gc_input *input;
    bool has_values, omits_header, is_format_given, is_shared, replaces_input, is_spreadsheet;
    char separator;
    gc_naming naming;
    const gc_layout *layout; // of one element, as binary
    gc_layout number_layout;
    gc_projection *projection; // or NULL, unless fields are chosen
    gc_buffer copies;          // for gc_gather, or the steps for gc_computed_project
    const gc_report *report;   // or NULL
    void *report_state;

    // A writer's `open` may change these.
    bool is_text;
    gc_recoding recoding; // from `layout` to what is written; empty if they are the same
    gc_layout written;    // for the header, if it describes that
    uint64_t
        largest_count; // that the header has room for; 0 if it can be written only when the count is known

    gc_entry *entry;
    bool is_scalar; // its one element is written with no axes
    gc_output *joined;
    off_t header_offset;
    int spool;            // holds the elements until their count is known, if the sink can't seek; else -1
    uint64_t count, size; // of the elements so far
    gc_digest digest;     // likewise, if the writer makes any
};

// The one that was asked for, or that the name promises, or else the input's. NULL if it can't be written.
const gc_format *gc_output_choose_format(const gc_input *input, const gc_output_options *options,
                                         gc_error *error);
// For a result that is always text: fails if the name promises another format. Both may be NULL.
bool gc_check_name_for_text(const char *path, const gc_format *given, gc_error *error);
// Whether a spreadsheet would open it.
bool gc_is_spreadsheet_name(const char *path);

// Writes nothing yet. An output must be released even if this fails, and must not be moved.
bool gc_output_open(gc_output *output, const gc_input *input, gc_sink *sink, const gc_output_options *options,
                    gc_error *error);
bool gc_output_begin(gc_output *output, gc_error *error);
bool gc_output_write(gc_output *output, const uint8_t *bytes, size_t size, size_t count, gc_error *error);
// For a writer that must see the elements: the first from any thread, the second in the order of the chunks.
void gc_output_digest(const gc_output *output, const uint8_t *elements, size_t count, gc_digest *digest);
void gc_output_merge(gc_output *output, const gc_digest *digest);
bool gc_output_end(gc_output *output, gc_error *error);
void gc_output_release(gc_output *output);

// For named lines. Their format is text, so another that is given, which may be NULL, is a failure.
const gc_format *gc_format_of_named_lines(const gc_format *given, gc_error *error);
// Writes the header, which may be empty, unless an earlier array has. It must then be the same.
bool gc_write_named_header(const gc_output *output, gc_buffer *header, gc_error *error);
// A view of them, which is not to be released.
gc_buffer gc_lines_after_first(const gc_buffer *text);
// For a table whose first line is its header.
bool gc_write_named_report(const gc_output *output, gc_buffer *table, gc_error *error);

// Whether each element becomes a line of text.
static inline bool gc_output_is_text(const gc_output *output) {
    return output->is_text && !(output->report && output->report->choose_fields);
}

// Whether it gets the input's elements, with all their fields.
static inline bool gc_output_has_whole_elements(const gc_output *output) {
    return output->has_values && !output->projection;
}

// Whether the elements are taken from the chunk's own bytes, by their flags. If not, the engine packs them.
static inline bool gc_output_needs_flags(const gc_output *output) {
    return output->projection || output->report || (output->has_values && !gc_input_is_packed(output->input));
}

// The bytes to write for a chunk: `packed` or `encoded`. Unless the output needs flags, `packed` comes with
// the engine's items. A failure becomes the chunk's error, and may end the chunk early.
const gc_buffer *gc_output_encode(const gc_output *output, gc_chunk *chunk, gc_picked picked,
                                  gc_buffer *packed, gc_buffer *encoded);
// Likewise, before a report or a format's recoding has seen them.
gc_buffer *gc_output_encode_elements(const gc_output *output, gc_chunk *chunk, gc_picked picked,
                                     gc_buffer *packed, gc_buffer *encoded);
