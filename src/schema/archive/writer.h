// An archive that is being written. Several members may be open at once: one goes to the file, if the format
// and the sink allow, and the others wait in scratch files.
#pragma once
#include "io/sink.h"
#include "schema/archive/container.h"

struct gc_entry {
    gc_archive *archive;
    char *name;
    // Set before it begins. Of those that are open at once, all but one must wait, and that one ends first.
    bool waits, is_compressed;

    int spool;             // that holds its bytes, or -1
    uint64_t offset, size; // of those; in a sequential archive the offset is that of its header
    off_t header_offset;   // in the sink, if it is written straight there

    // For the format.
    void *state;
    gc_buffer description; // for its directory
    size_t alignment;
};

// Start from the first two, and a `spool` of -1.
struct gc_archive {
    const gc_format *format;
    gc_sink *sink;
    gc_buffer entries; // of gc_entry *, in the order of the directory
    gc_name_index names;
    gc_buffer metadata;
    uint64_t size; // of what has ended: in the sink if it is sequential, and else in the spool
    int spool;
};

static inline size_t gc_archive_entry_count(const gc_archive *archive) {
    return GC_COUNT(archive->entries, gc_entry *);
}

static inline gc_entry *gc_archive_entry(const gc_archive *archive, size_t number) {
    return GC_ITEMS(archive->entries, gc_entry *)[number];
}

// Keeps the next place in the directory. NULL on failure.
gc_entry *gc_archive_add(gc_archive *archive, const char *name, gc_error *error);
// These two take a seekable archive of the same format, while no member is open. The second copies all that
// is no member.
bool gc_entry_copy_member(gc_entry *entry, gc_container *from, const gc_member *member, gc_error *error);
bool gc_archive_copy_metadata(gc_archive *archive, gc_container *from, gc_error *error);
bool gc_archive_finish(gc_archive *archive, gc_error *error);
void gc_archive_release(gc_archive *archive);

// For gc_output.
bool gc_entry_begin(gc_entry *entry, const gc_output *output, gc_error *error);
bool gc_entry_write(gc_entry *entry, const uint8_t *bytes, size_t size, gc_error *error);
bool gc_entry_end(gc_entry *entry, const gc_output *output, uint64_t count, gc_error *error);

// For formats: makes a whole entry of this header and these stored bytes.
bool gc_entry_copy(gc_entry *entry, const gc_buffer *header, const gc_reader *from, gc_extent extent,
                   gc_error *error);
