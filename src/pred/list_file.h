// The lists that predicates name as @FILE: one value a line. Reading the bytes is left to the caller.
#pragma once
#include "base/string_set.h"
#include "pred/constant.h"
#include "pred/syntax/lexer.h"

enum { GC_MAX_LIST_VALUES = 10000000 };

// For messages.
typedef struct {
    size_t line; // 0 if there is no such line
    gc_shown value;
} gc_list_line;

typedef struct {
    gc_token token;
    char *path;
    bool is_wanted_as_text; // somewhere it stands in text()
    gc_error error;         // why it couldn't be read; the parser gives this its place

    gc_list_line first_number, first_text;
    gc_list_line first_row; // a text that looks like several values
    gc_list_line first_id;  // an integer that is not spelled as its value is: padded, or beyond 64 bits
    bool has_single_value;  // some text is quoted, or holds no comma, semicolon or tab
    unsigned encodings;     // of the texts
    gc_list numbers;        // if it holds nothing else
    gc_string_set texts;    // if it holds no numbers, or is wanted as text
    gc_buffer items;        // of `numbers`
} gc_list_file;

// Adds a gc_list_file, still empty, for each file that the predicate names and `files` lacks.
bool gc_find_list_files(const char *predicate, gc_buffer *files, gc_error *error);
bool gc_list_file_is(const gc_list_file *file, gc_token token);
// The start of a file is enough to tell most that are not.
bool gc_list_check_is_text(gc_string contents, gc_error *error);
// Takes the values from the file's bytes, or sets its error.
void gc_list_file_parse(gc_list_file *file, gc_string contents);
void gc_list_file_release(gc_list_file *file);
