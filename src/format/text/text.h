// Text input. The tested fields of each element are parsed into a record, which back ends treat as any other.
#pragma once
#include "format/chunk.h"
#include "format/text/fields.h"
#include "io/reader.h"
#include "pred/parser.h"

enum { GC_MAX_ROW = 64 << 20 };

#define GC_AMBIGUOUS_COMMENT                                                                                 \
    "this line starts with '#' but has a row's fields; add --comment '' if it is a row, or --comment '#' "   \
    "if not"
#define GC_OPEN_QUOTE "a quote that opens here is never closed; close it, or double it"
#define GC_LONG_ROW "the row is longer than the limit of 64 MiB; check its quotes and line ends"

typedef enum { GC_HEADER_GUESS, GC_HEADER_YES, GC_HEADER_NO } gc_header;

typedef struct {
    char delimiter; // '\0' to detect it
    bool has_comment;
    char comment; // if given; '\0' for none
    bool decimal_comma;
    gc_header header;
    const char *const *missing; // --na
    size_t missing_count;
    bool refuse_missing;
    bool refuse_quoted_breaks;
    bool use_simd;
} gc_text_options;

typedef struct {
    gc_text_options options;
    gc_dialect dialect;
    char point;
    gc_type type;     // GC_NUMBER if none was given
    gc_buffer header; // its line, whole; empty if there is none
    gc_row model;     // the header or the first row, whose number of fields the rows must have
    bool may_be_ragged;
    gc_buffer missing_values; // of long double: the --na tokens that are numbers

    gc_buffer uses;    // of gc_use, by ascending column
    gc_buffer columns; // of size_t: the same columns
    size_t element_size;
    bool is_quick; // the SIMD path may be used
} gc_text;

// Settles the dialect and the header, and consumes all before the first element, adding its lines to *lines.
// `options` and `type` must be set.
bool gc_text_read_header(gc_text *text, gc_reader *source, const gc_mentions *mentions, bool rows,
                         gc_layout *layout, uint64_t *lines, gc_error *error);
// Lays out the record of the fields that the predicate uses.
bool gc_text_bind(gc_text *text, gc_tree *tree, gc_error *error);
void gc_text_release(gc_text *text);

// How much of the text is whole elements. *mid_line says how it starts, and then how the rest does.
size_t gc_text_cut(const gc_text *text, const char *start, const char *end, bool *mid_line);
void gc_text_parse(const gc_text *text, gc_chunk *chunk);

bool gc_cell_is_number(const gc_text *text, gc_cell cell);
bool gc_cell_is_missing(const gc_text *text, gc_cell cell);
// Writes one cell as `use` asks. The error has no place.
bool gc_cell_parse(const gc_text *text, const gc_use *use, gc_cell cell, uint8_t *out, gc_error *error);
// The values in an element, when all of it is written as binary.
size_t gc_text_width(const gc_text *text);
