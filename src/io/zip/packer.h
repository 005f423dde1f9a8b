// Sums, and perhaps deflates, the bytes of a zip entry. They may get a prefix after they have been written.
#pragma once
#include "base/buffer.h"
#include "base/string_set.h"
#include "io/zip/directory.h"

typedef struct gc_zip_packer gc_zip_packer;

// NULL on failure. The file's name is for messages.
gc_zip_packer *gc_zip_packer_open(bool deflates, const char *file, gc_error *error);
// From any thread: the CRC of some of the bytes.
uint32_t gc_zip_sum(const gc_zip_packer *packer, const uint8_t *bytes, size_t size);
// Turns the next bytes into those to store, which last until the next call. How they are cut changes nothing.
bool gc_zip_pack(gc_zip_packer *packer, gc_string *bytes, bool is_last, gc_error *error);
// Appends what to store before all those, whose size depends only on the prefix's, and gives the entry its
// method, sizes and checksum. `crc` is that of all the bytes but the prefix.
bool gc_zip_pack_prefix(const gc_zip_packer *packer, const gc_buffer *prefix, uint32_t crc, gc_buffer *stored,
                        gc_zip_entry *entry, gc_error *error);
void gc_zip_packer_close(gc_zip_packer *packer);
