#include "io/zip/directory.h"

#include "base/bits.h"
#include "base/types.h"
#include "io/zip/records.h"

#include <string.h>

typedef struct {
    gc_reader *reader;
    gc_error *error;
    uint64_t start, end, entries; // of the directory
    uint64_t origin;              // from which the stated offsets count
    gc_buffer name, local_header;
} listing;

static uint64_t number_at(const char *record, size_t offset, size_t width) {
    return gc_load_bits((const uint8_t *)record + offset, width, false);
}

static bool is_record(const char *bytes, const char *signature) {
    return memcmp(bytes, signature, SIGNATURE_SIZE) == 0;
}

static bool fail_damaged(const listing *l) {
    return gc_fail(
        l->error, GC_BAD_DATA,
        "%s: its zip directory is missing or damaged, as in a file that ends early; copy or save it again",
        gc_reader_name(l->reader));
}

// --- The end of the file ---

// A comment may follow the record. NULL if there is none.
static const char *find_end_record(const char *tail, size_t size) {
    for (size_t left = END_SIZE; left <= size; left++) {
        const char *record = tail + size - left;
        if (is_record(record, END) && END_SIZE + number_at(record, END_COMMENT_SIZE, 2) <= left)
            return record;
    }
    return NULL;
}

static bool find_directory(listing *l, gc_buffer *comment) {
    enum { ZIP64_SIZE = END64_SIZE + LOCATOR_SIZE, LONGEST_TAIL = ZIP64_SIZE + END_SIZE + UINT16_MAX };
    gc_reader *reader = l->reader;
    const uint64_t first = reader->position;
    if (!gc_reader_peek(reader, SIGNATURE_SIZE, l->error)) return false;
    const bool starts_with_entry =
        gc_reader_ahead_size(reader) >= SIGNATURE_SIZE && is_record(gc_reader_ahead(reader), LOCAL_HEADER);
    gc_reader_seek(reader, reader->source->size - gc_min(reader->source->size - first, LONGEST_TAIL));
    if (!gc_reader_peek(reader, LONGEST_TAIL, l->error)) return false;
    const char *tail = gc_reader_ahead(reader), *end = find_end_record(tail, gc_reader_ahead_size(reader));
    if (!end) return fail_damaged(l);
    const size_t comment_size = number_at(end, END_COMMENT_SIZE, 2);
    if (comment && comment_size && !gc_buffer_append(comment, end + END_SIZE, comment_size, l->error))
        return false;

    const bool is_zip64 = end - tail >= ZIP64_SIZE && is_record(end - LOCATOR_SIZE, LOCATOR) &&
                          is_record(end - ZIP64_SIZE, END64);
    if (is_zip64) end -= ZIP64_SIZE;
    const uint64_t size = is_zip64 ? number_at(end, END64_DIRECTORY_SIZE, 8)
                                   : number_at(end, END_DIRECTORY_SIZE, 4),
                   offset = is_zip64 ? number_at(end, END64_DIRECTORY_OFFSET, 8)
                                     : number_at(end, END_DIRECTORY_OFFSET, 4);
    l->entries = is_zip64 ? number_at(end, END64_ENTRIES, 8) : number_at(end, END_ENTRIES, 2);
    l->end = reader->position + (uint64_t)(end - tail);
    if (size > l->end || offset > l->end - size) return fail_damaged(l);
    l->start = l->end - size;
    l->origin = l->start - offset;
    // Anything may stand before a zip file but entries, which this directory would leave out.
    return l->origin <= first || !starts_with_entry || fail_damaged(l);
}

// --- Entries ---

static bool peek_directory(const listing *l, size_t size) {
    enum { LOOK_AHEAD = 16 << 10 };
    if (size > l->end - l->reader->position) return fail_damaged(l);
    return gc_reader_ahead_size(l->reader) >= size || gc_reader_peek(l->reader, size + LOOK_AHEAD, l->error);
}

// Those that are all ones have their true values in an extra field, in this order.
static void widen_numbers(const char *extras, size_t size, gc_zip_entry *entry) {
    uint64_t *const numbers[] = {&entry->unpacked_size, &entry->size, &entry->offset};
    for (size_t at = 0, end; at + EXTRA_HEADER_SIZE <= size; at = end) {
        const bool is_zip64 = number_at(extras, at, 2) == ZIP64_EXTRA;
        end = gc_min(at + EXTRA_HEADER_SIZE + number_at(extras, at + 2, 2), size);
        at += EXTRA_HEADER_SIZE;
        for (size_t k = 0; is_zip64 && k < GC_LENGTH(numbers) && at + 8 <= end; k++) {
            if (*numbers[k] != UINT32_MAX) continue;
            *numbers[k] = number_at(extras, at, 8);
            at += 8;
        }
    }
}

// Moves the entry's offset past its local header. No checksum covers the name and the method, but that header
// repeats them.
static bool find_data(listing *l, uint64_t method, gc_zip_entry *entry) {
    const size_t name_size = l->name.size - 1, size = LOCAL_SIZE + name_size;
    const uint64_t room = l->start - l->origin;
    if (entry->offset > room || size > room - entry->offset) return fail_damaged(l);
    if (!gc_buffer_reset(&l->local_header, size, l->error) ||
        !gc_reader_read_at(l->reader, l->local_header.data, size, l->origin + entry->offset, l->error))
        return false;
    const char *header = (const char *)l->local_header.data;
    entry->offset += l->origin + size + number_at(header, LOCAL_EXTRA_SIZE, 2);
    return (is_record(header, LOCAL_HEADER) && number_at(header, LOCAL_METHOD, 2) == method &&
            number_at(header, LOCAL_NAME_SIZE, 2) == name_size &&
            memcmp(header + LOCAL_SIZE, entry->name, name_size) == 0 && entry->offset <= l->start &&
            entry->size <= l->start - entry->offset) ||
           fail_damaged(l);
}

static bool read_entry(listing *l, gc_zip_entry *entry) {
    if (!peek_directory(l, CENTRAL_SIZE)) return false;
    const char *header = gc_reader_ahead(l->reader);
    if (!is_record(header, CENTRAL_HEADER)) return fail_damaged(l);
    const size_t name_size = number_at(header, CENTRAL_NAME_SIZE, 2),
                 extra_size = number_at(header, CENTRAL_EXTRA_SIZE, 2),
                 size = CENTRAL_SIZE + name_size + extra_size + number_at(header, CENTRAL_COMMENT_SIZE, 2);
    if (!peek_directory(l, size) || !gc_buffer_reset(&l->name, name_size + 1, l->error)) return false;
    header = gc_reader_ahead(l->reader);
    *(char *)mempcpy(l->name.data, header + CENTRAL_SIZE, name_size) = '\0';
    const uint64_t method = number_at(header, CENTRAL_METHOD, 2);
    *entry = (gc_zip_entry){.name = (const char *)l->name.data,
                            .offset = number_at(header, CENTRAL_OFFSET, 4),
                            .size = number_at(header, CENTRAL_STORED_SIZE, 4),
                            .unpacked_size = number_at(header, CENTRAL_UNPACKED_SIZE, 4),
                            .crc = (uint32_t)number_at(header, CENTRAL_CRC, 4),
                            .is_deflated = method == DEFLATED,
                            .is_foreign = number_at(header, CENTRAL_FLAGS, 2) & IS_ENCRYPTED ||
                                          (method != STORED && method != DEFLATED)};
    widen_numbers(header + CENTRAL_SIZE + name_size, extra_size, entry);
    gc_reader_consume(l->reader, size);
    if (!entry->is_foreign && !entry->is_deflated && entry->size != entry->unpacked_size)
        return fail_damaged(l);
    return entry->is_foreign || find_data(l, method, entry);
}

static bool visit_all(listing *l, gc_zip_visitor *visit, void *context) {
    gc_reader_seek(l->reader, l->start);
    uint64_t count = 0;
    for (gc_zip_entry entry; l->reader->position < l->end; count++)
        if (!read_entry(l, &entry) || !visit(context, &entry, l->error)) return false;
    // Writers that lack Zip64 let the count wrap.
    return count == l->entries || (uint16_t)count == l->entries || fail_damaged(l);
}

bool gc_zip_list(gc_reader *reader, gc_zip_visitor *visit, void *context, gc_buffer *comment,
                 gc_error *error) {
    listing l = {.reader = reader, .error = error};
    const bool ok = find_directory(&l, comment) && visit_all(&l, visit, context);
    gc_buffer_release(&l.name);
    gc_buffer_release(&l.local_header);
    return ok;
}
