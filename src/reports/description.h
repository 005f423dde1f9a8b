// What an array is, as far as its header and its first elements tell.
#pragma once
#include "schema/archive/container.h"
#include "schema/input.h"

enum { GC_MOST_SAMPLES = 5, GC_READINGS = 12 };

// The first few of something, as text.
typedef struct {
    gc_buffer texts[GC_MOST_SAMPLES];
    size_t count;
    bool has_more;
} gc_samples;

// What bytes of no known type would be, if they had this one.
typedef struct {
    const char *type;
    gc_samples samples;
} gc_reading;

typedef struct {
    gc_input input;
    const gc_layout *layout; // or NULL, if there is a note in its place
    uint64_t count;          // of elements, or GC_UNLIMITED if only reading them all would tell
    gc_buffer details;       // what else the format has to say; may be empty
    gc_samples samples;      // of elements, or with no layout of lines

    // Text and raw are what an input is taken for when it is nothing else. That it can't be read so is part
    // of its description, and no failure.
    gc_error note;
    bool is_unknown; // it is no text either, and so has these:
    gc_buffer first_bytes;
    gc_reading readings[GC_READINGS];
} gc_description;

// The options have an open container. A description must be released even if this fails, and must not move.
bool gc_describe(gc_description *description, const gc_input_options *options, gc_error *error);
void gc_description_release(gc_description *description);
