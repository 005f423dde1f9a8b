#include "io/zip/headers.h"

#include "base/bits.h"
#include "base/types.h"
#include "io/zip/records.h"

enum {
    PLAIN_VERSION = 20,
    ZIP64_VERSION = 45,
    MADE_ON_UNIX = 3 << 8,
    NAME_IS_UTF8 = 1 << 11,
    FIRST_DATE = 1 << 5 | 1, // 1980-01-01, so that a run repeats its bytes
    PRIVATE_FILE = 0100600,
    // Padding that keeps the room of the Zip64 sizes (APPNOTE.TXT, section 4.6.10).
    GROWTH_HINT = 0xA220,
    GROWTH_HINT_SIGNATURE = 0xA028,
    SIZES_SIZE = 16,
};

typedef struct {
    uint8_t bytes[END64_SIZE + LOCATOR_SIZE + END_SIZE];
    size_t size;
} record;

static void put(record *r, uint64_t value, size_t width) {
    gc_store_bits(r->bytes + r->size, value, width, false);
    r->size += width;
}

static void sign(record *r, const char *signature) {
    put(r, gc_load_bits((const uint8_t *)signature, SIGNATURE_SIZE, false), SIGNATURE_SIZE);
}

static bool is_utf8(const char *name) {
    for (size_t length, left = strlen(name); left; name += length, left -= length)
        if (!(length = gc_utf8_length(name, left))) return false;
    return true;
}

// The fields that both headers have.
static void put_shared(record *r, const gc_zip_entry *entry, bool is_zip64, size_t extra_size) {
    put(r, is_zip64 ? ZIP64_VERSION : PLAIN_VERSION, 2);
    put(r, is_utf8(entry->name) ? NAME_IS_UTF8 : 0, 2);
    put(r, entry->is_deflated ? DEFLATED : STORED, 2);
    put(r, 0, 2); // the time
    put(r, FIRST_DATE, 2);
    put(r, entry->crc, 4);
    put(r, is_zip64 ? UINT32_MAX : entry->size, 4);
    put(r, is_zip64 ? UINT32_MAX : entry->unpacked_size, 4);
    put(r, strlen(entry->name), 2);
    put(r, extra_size, 2);
}

static bool append(const record *fixed, const char *name, const record *extra, gc_buffer *out,
                   gc_error *error) {
    if (strlen(name) > UINT16_MAX)
        return gc_fail(error, GC_BAD_DATA, "'%s' is too long for a name in a zip file; rename the array",
                       gc_show_string(name).text);
    return gc_buffer_append(out, fixed->bytes, fixed->size, error) &&
           gc_buffer_append(out, name, strlen(name), error) &&
           gc_buffer_append(out, extra->bytes, extra->size, error);
}

static bool is_large(const gc_zip_entry *entry) {
    return gc_max(entry->size, entry->unpacked_size) >= UINT32_MAX;
}

bool gc_zip_format_local_header(const gc_zip_entry *entry, gc_buffer *out, gc_error *error) {
    const bool is_zip64 = is_large(entry);
    record fixed = {0}, extra = {0};
    put(&extra, is_zip64 ? ZIP64_EXTRA : GROWTH_HINT, 2);
    put(&extra, SIZES_SIZE, 2);
    put(&extra, is_zip64 ? entry->unpacked_size : GROWTH_HINT_SIGNATURE, 8);
    put(&extra, is_zip64 ? entry->size : 0, 8);
    sign(&fixed, LOCAL_HEADER);
    put_shared(&fixed, entry, is_zip64, extra.size);
    return append(&fixed, entry->name, &extra, out, error);
}

bool gc_zip_format_central_header(const gc_zip_entry *entry, gc_buffer *out, gc_error *error) {
    const bool is_zip64 = is_large(entry) || entry->offset >= UINT32_MAX;
    record fixed = {0}, extra = {0};
    if (is_zip64) {
        put(&extra, ZIP64_EXTRA, 2);
        put(&extra, SIZES_SIZE + sizeof entry->offset, 2);
        put(&extra, entry->unpacked_size, 8);
        put(&extra, entry->size, 8);
        put(&extra, entry->offset, 8);
    }
    sign(&fixed, CENTRAL_HEADER);
    put(&fixed, MADE_ON_UNIX | ZIP64_VERSION, 2);
    put_shared(&fixed, entry, is_zip64, extra.size);
    fixed.size += 3 * sizeof(uint16_t); // no comment, the first disk, and no internal attributes
    put(&fixed, (uint64_t)PRIVATE_FILE << 16, 4);
    put(&fixed, is_zip64 ? UINT32_MAX : entry->offset, 4);
    return append(&fixed, entry->name, &extra, out, error);
}

bool gc_zip_format_end(uint64_t entries, uint64_t offset, const gc_buffer *comment, gc_buffer *directory,
                       gc_error *error) {
    const uint64_t size = directory->size;
    record r = {0};
    if (entries >= UINT16_MAX || gc_max(offset, size) >= UINT32_MAX) {
        sign(&r, END64);
        put(&r, END64_SIZE - SIGNATURE_SIZE - sizeof size, 8);
        put(&r, MADE_ON_UNIX | ZIP64_VERSION, 2);
        put(&r, ZIP64_VERSION, 2);
        put(&r, 0, 8); // the numbers of disks
        put(&r, entries, 8);
        put(&r, entries, 8);
        put(&r, size, 8);
        put(&r, offset, 8);
        sign(&r, LOCATOR);
        put(&r, 0, 4);
        put(&r, offset + size, 8);
        put(&r, 1, 4); // disks in all
    }
    sign(&r, END);
    put(&r, 0, 4); // the numbers of disks
    put(&r, gc_min(entries, UINT16_MAX), 2);
    put(&r, gc_min(entries, UINT16_MAX), 2);
    put(&r, gc_min(size, UINT32_MAX), 4);
    put(&r, gc_min(offset, UINT32_MAX), 4);
    put(&r, comment->size, 2);
    return gc_buffer_append(directory, r.bytes, r.size, error) &&
           (!comment->size || gc_buffer_append(directory, comment->data, comment->size, error));
}
