// What PLY and PCD share: how a cloud ends, and how any record becomes a point.
#pragma once
#include "schema/output.h"

#define GC_POINTS_FAMILY "points"

// Fails unless only padding is left.
bool gc_points_check_end(gc_input *input, gc_error *error);

// What a format can store.
typedef struct {
    const char *name;
    bool has_64_bit_integers, has_arrays, big_endian;
    size_t count_digits; // in the input's header, if that is of this format; else 0
    bool keeps_fields;   // the input's own header will describe them
} gc_point_rules;

// Sets the output's `written` layout, and whatever makes it from the elements. An input of the same format
// whose points are lines of text stays so, unless the format was asked for.
bool gc_points_open_writer(gc_output *output, gc_point_rules rules, gc_error *error);

// How many digits a count is padded to, so that the header keeps its size.
int gc_points_count_digits(const gc_output *output);
