// The list of a zip file's entries, with or without Zip64.
#pragma once
#include "io/reader.h"

typedef struct {
    const char *name;
    uint64_t offset, size; // of the stored bytes, which lie within the file
    uint64_t unpacked_size;
    uint32_t crc;
    bool is_deflated;
    bool is_foreign; // encrypted, or packed by another method than deflate
} gc_zip_entry;

typedef bool gc_zip_visitor(void *context, const gc_zip_entry *entry, gc_error *error);

// Visits each in the order of the directory, and keeps the file's comment unless that is NULL. The reader
// must be seekable.
bool gc_zip_list(gc_reader *reader, gc_zip_visitor *visit, void *context, gc_buffer *comment,
                 gc_error *error);
