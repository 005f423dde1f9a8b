// The arrays of a run, in order: each file, or each picked member of it.
#pragma once
#include "run/config.h"
#include "schema/archive/container.h"

typedef struct gc_open_file gc_open_file;

typedef struct {
    gc_open_file *file;
    const char *path;        // NULL for standard input
    const gc_member *member; // or NULL
    uint64_t size;           // as stored; 0 if unknown
    uint64_t number;         // within the run, from 0
    bool is_in_stream;       // a member that must be done with before the next is taken
} gc_array;

typedef struct {
    const gc_config *config;
    size_t next_path, end_path, next_member;
    gc_open_file *file;     // whose arrays are being taken, or NULL
    bool keeps_non_numbers; // among the picked members
    uint64_t taken;
    uint64_t bytes_passed; // of the archives so far, that belong to no array that is taken
} gc_arrays;

// Those of these files.
static inline gc_arrays gc_arrays_of(const gc_config *config, size_t first, size_t end) {
    return (gc_arrays){.config = config, .next_path = first, .end_path = end};
}

typedef enum { GC_NO_MORE_ARRAYS, GC_FOUND_ARRAY, GC_BAD_FILE } gc_arrays_result;

// Opens the next file, unless one is open that has arrays left. NULL on failure.
gc_container *gc_arrays_open_file(gc_arrays *arrays, gc_error *error);
// After a bad file it goes on with the next.
gc_arrays_result gc_arrays_next(gc_arrays *arrays, gc_array *array, gc_error *error);
// Takes the array of the next file, which must have just one.
bool gc_arrays_next_lone(gc_arrays *arrays, gc_array *array, gc_error *error);
// Whether the open file is a stream that has ended, so that its later members would only tell its fault
// again.
bool gc_arrays_stream_has_ended(const gc_arrays *arrays);
// Whether the open file is a stream with a checksum, which covers its members only once they are all read.
bool gc_arrays_share_checksum(const gc_arrays *arrays);
// Whether the open file has an array that has not been taken.
bool gc_arrays_has_more_members(const gc_arrays *arrays);
// Reads the open file up to that checksum.
bool gc_arrays_verify(const gc_arrays *arrays, gc_error *error);
// Passes over the rest of the open file, if there is one.
void gc_arrays_close_file(gc_arrays *arrays);

// Its member's name, or its file's stem: emb for d/emb.npy.gz, and stdin for standard input.
bool gc_array_stem(const gc_array *array, gc_buffer *name, gc_error *error);
// The run's configuration, with this array as its input.
gc_config gc_array_config(const gc_array *array, const gc_config *config);
// Passes on a failure of its job, with its name in front unless the message has that already.
void gc_array_blame(const gc_array *array, const gc_error *failure, gc_error *error);
// From any thread.
void gc_array_release(gc_array *array);
