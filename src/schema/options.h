// What the user has said about an input.
#pragma once
#include "base/isa.h"
#include "base/warning.h"

#include <stddef.h>
#include <stdint.h>

typedef struct gc_format gc_format;
typedef struct gc_container gc_container;
typedef struct gc_member gc_member;

typedef enum { GC_HEADER_GUESS, GC_HEADER_YES, GC_HEADER_NO } gc_header;

typedef struct {
    char delimiter; // '\0' to detect it
    bool has_comment;
    char comment; // if given; '\0' for none
    bool has_quote;
    char quote; // likewise
    bool decimal_comma;
    gc_header header;
    uint64_t header_lines; // or 0, for one
    bool seeks_names;      // with none to go by, it finds the header that a predicate with names would
    bool is_one_name;      // stands for a whole row, so a first line of one field means one column
    bool keep_preamble;
    const char *const *missing; // more spellings of a missing value
    size_t missing_count;
    bool refuse_missing;
    bool refuse_quoted_breaks;
    gc_isa isa; // of the kernels that parse
} gc_text_options;

static inline char gc_comment_of(const gc_text_options *options) {
    return (char)(options->has_comment ? options->comment : '#');
}

static inline char gc_quote_of(const gc_text_options *options) {
    return (char)(options->has_quote ? options->quote : '"');
}

typedef struct {
    const char *path;
    gc_container *container; // that file, if it is open already; and with it:
    const gc_member *member; // the array to read, if the file is an archive
    const char *const *member_patterns;
    size_t member_pattern_count;
    bool *pattern_has_matched; // for each, in any file so far; NULL if each must match in this file
    const gc_format *format;   // or NULL, to find out
    const char *type;          // as spelled, or NULL
    const char *names;         // a list for the columns, or NULL
    bool rows;
    bool decompress;  // even where the stored bytes would be read
    bool is_replaced; // by an output, so nothing in it may be passed over
    bool is_copied;   // an output gets its elements, and may need what follows them
    bool is_joined;   // it will be compared with others, perhaps by what follows its elements
    bool is_carried;  // it need not hold numbers: npy may hold strings, and text is only split into rows
    bool is_mask;     // bytes, unless it looks like another format
    uint64_t skip_bytes, skip_lines;
    uint64_t limit;
    gc_text_options text;
    gc_warnings *warnings; // or NULL
} gc_input_options;
