// Guesses an input's format from its name and first bytes, and checks the guess.
#pragma once
#include "io/reader.h"

typedef enum { GC_FORMAT_UNKNOWN, GC_FORMAT_TEXT, GC_FORMAT_RAW, GC_FORMAT_NPY } gc_format;

bool gc_has_extension(const char *path, const char *extension);
// Text for .txt, .csv and .tsv, npy for .npy. The path may be NULL.
gc_format gc_format_by_name(const char *path);

// Looks ahead far enough for the functions below.
bool gc_peek_head(gc_reader *source, gc_error *error);
bool gc_looks_like_npy(const gc_reader *source);
bool gc_looks_like_numbers(const gc_reader *source);

// These fail, naming the cause and the remedy, if the input is probably something else.
bool gc_check_raw(const gc_reader *source, gc_error *error);
bool gc_check_text(const gc_reader *source, bool is_guess, gc_error *error);
