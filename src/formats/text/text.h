// Text input. The tested fields of each element are parsed into a record, which back ends treat as any other.
#pragma once
#include "formats/text/fields.h"
#include "schema/input.h"

#define GC_AMBIGUOUS_COMMENT                                                                                 \
    "this line starts with '#' but has a row's fields; add --comment '' if it is a row, or --comment '#' "   \
    "if not"
#define GC_LONG_ROW "the row is longer than the limit of 64 MiB; check its quotes and line ends"

// Where an element stands in its chunk: a number, or a row with its line end.
typedef struct {
    uint32_t start, length;
} gc_span;

typedef struct {
    gc_buffer spans;
    uint64_t lines;
    bool starts_mid_line;    // of flat text
    bool follows_blank_line; // a blank line stands between it and the row before
    // If the rows are declared: the bytes of those that are parsed, and the count of all up to the chunk's
    // end.
    size_t declared_size;
    uint64_t rows_seen;
} gc_text_chunk;

static inline gc_text_chunk *gc_text_state(const gc_chunk *chunk) {
    return chunk->state;
}

typedef struct gc_text_kernels gc_text_kernels;

typedef struct {
    gc_decoder decoder;
    gc_text_options options;
    gc_dialect dialect;
    char point;
    bool is_declared;    // by another format's header, with a type for each field
    gc_type type;        // of all fields: GC_NUMBER if none was given, GC_OPAQUE if they are declared
    gc_field written_as; // in binary output
    const gc_input *input;
    // The header's lines, or the whole preamble if that may be copied. A line feed follows it.
    gc_buffer opening;
    size_t header_start, header_end; // in that
    size_t names_length; // of the header's first line without its end, if it has two or more; else 0
    uint64_t names_start, names_mask; // up to eight bytes of that
    char header_delimiter;
    bool has_header;
    bool has_row_names; // the header names all columns but the first
    bool is_vcf;
    bool is_replaced; // by an output, which would lose any comment among the rows
    gc_row model;     // the header or the first row, whose number of fields the rows must have
    bool may_be_ragged;
    bool rows_start_with_words; // so a line such as #fun could be one
    bool blank_is_missing;      // a blank line is a row
    gc_buffer missing_values;   // of long double: the given spellings that are numbers

    gc_buffer uses;    // of gc_use, by ascending column
    gc_buffer columns; // of size_t: the same columns
    size_t element_size;
    const gc_text_kernels *kernels; // or NULL, if only the plain path may be used

    // Offsets up to which a guess that was made during a pause must still be checked.
    uint64_t may_be_binary_until, may_hold_tab_until;

    // For messages.
    uint64_t first_row_end; // an offset
    bool first_row_may_be_units;
    bool may_start_with_count; // its first row is a lone integer

    bool is_mid_line, ends_in_blank_line; // after the last cut
    uint64_t lines; // before the next chunk to be finished, apart from those that were skipped:
    uint64_t skipped_from, skipped_to;
} gc_text;

static inline bool gc_text_keeps_preamble(const gc_text *text) {
    return text->options.keep_preamble || text->is_replaced || text->is_vcf;
}

// The options that mend a table don't apply to the rows of another format.
static inline const char *gc_text_remedy(const gc_text *text, const char *for_table) {
    return text->is_declared ? "correct it, or save the file again" : for_table;
}

bool gc_text_bind(gc_text *text, const gc_use *uses, size_t count, gc_location *locations, gc_error *error);

// How much of the text is whole elements. *mid_line says how it starts, and then how the rest does.
size_t gc_text_cut(const gc_text *text, const char *start, const char *end, bool *mid_line);
// Whether a blank line stands after the last row of these lines, or `otherwise` if they are all comments.
bool gc_text_ends_in_blank_line(const gc_text *text, const char *start, const char *end, bool otherwise);
void gc_text_parse(const gc_text *text, gc_chunk *chunk);
// For a row that was split in the text's dialect. The error has no place.
bool gc_text_check_quotes(const gc_text *text, const char *start, const gc_row *row, gc_error *error);
// In order: gives the chunk's error its line.
bool gc_text_finish(gc_text *text, const gc_chunk *chunk, gc_error *error);
void gc_text_encode(const gc_text *text, gc_chunk *chunk, gc_picked picked, bool as_text, gc_buffer *encoded);
// The buffer must have room for them.
void gc_text_copy_spans(const gc_chunk *chunk, const gc_span *spans, gc_picked picked, bool is_flat,
                        gc_buffer *encoded);

// What a cell can be. A set of kinds is their sum.
enum {
    GC_EMPTY_CELL = 1,
    GC_MISSING_CELL = 2, // such as NA
    GC_NUMBER_CELL = 4,
    GC_TRUTH_CELL = 8, // true or false
    GC_WORD_CELL = 16, // a letter comes before any digit
    GC_OTHER_CELL = 32,
};

unsigned gc_cell_kind(const gc_text *text, gc_cell cell);
bool gc_cell_is_number(const gc_text *text, gc_cell cell);
// "1" for true and "0" for false, in any case; NULL for any other cell.
const char *gc_cell_truth(gc_cell cell);
bool gc_cell_is_missing(const gc_text *text, gc_cell cell);
// Writes one cell as `use` asks. The error has no place.
bool gc_cell_parse(const gc_text *text, const gc_use *use, gc_cell cell, uint8_t *out, gc_error *error);
// Likewise, by the SIMD path if that can.
bool gc_text_read_cell(const gc_text *text, const gc_use *use, const gc_cell *cell, uint8_t *out,
                       gc_error *error);
// The values in an element, when all of it is written as binary.
size_t gc_text_width(const gc_text *text);
