// A member's npy header states its count, so it is the prefix of what the packer has seen.
#include "formats/npz/npz.h"

#include "io/zip/crc.h"
#include "io/zip/headers.h"
#include "io/zip/packer.h"
#include "schema/output.h"

enum { CRC_WORD, SIZE_WORD }; // of a digest

static bool open_member(gc_output *output, gc_error *error) {
    gc_buffer header = {0};
    const bool ok = gc_npy_format.writer->format_header(output, 0, &header, error);
    gc_buffer_release(&header);
    return ok;
}

static bool begin_member(gc_entry *entry, gc_error *error) {
    entry->state = gc_zip_packer_open(entry->is_compressed, entry->archive->sink->name.text, error);
    return entry->state != NULL;
}

static void digest(const gc_output *output, const uint8_t *elements, size_t count, gc_digest *result) {
    const size_t size = count * gc_element_size(output->layout);
    result->words[CRC_WORD] = gc_zip_sum(output->entry->state, elements, size);
    result->words[SIZE_WORD] = size;
}

static void merge(gc_digest *total, const gc_digest *part) {
    total->words[CRC_WORD] = gc_crc_combine((uint32_t)total->words[CRC_WORD], (uint32_t)part->words[CRC_WORD],
                                            part->words[SIZE_WORD]);
}

static bool pack(gc_entry *entry, gc_string *bytes, bool is_last, gc_error *error) {
    return gc_zip_pack(entry->state, bytes, is_last, error);
}

static void close_member(void *state) {
    gc_zip_packer_close(state);
}

// Gives all that goes before the elements, or else the record for the directory.
static bool format_record(const gc_output *output, uint64_t count, bool is_central, gc_buffer *out,
                          gc_error *error) {
    const gc_entry *entry = output->entry;
    gc_buffer name = {0}, npy_header = {0}, stored = {0};
    bool ok = gc_buffer_printf(&name, error, "%s" GC_NPZ_ENDING, entry->name);
    gc_zip_entry zipped = {(const char *)name.data, .offset = entry->offset};
    ok = ok && gc_npy_format.writer->format_header(output, count, &npy_header, error) &&
         gc_zip_pack_prefix(entry->state, &npy_header, (uint32_t)output->digest.words[CRC_WORD], &stored,
                            &zipped, error) &&
         (is_central ? gc_zip_format_central_header(&zipped, out, error)
                     : gc_zip_format_local_header(&zipped, out, error) &&
                           gc_buffer_append(out, stored.data, stored.size, error));
    gc_buffer_release(&name);
    gc_buffer_release(&npy_header);
    gc_buffer_release(&stored);
    return ok;
}

static bool format_header(const gc_output *output, uint64_t count, gc_buffer *header, gc_error *error) {
    return format_record(output, count, false, header, error);
}

static bool end_member(gc_entry *entry, const gc_output *output, gc_error *error) {
    return format_record(output, output->count, true, &entry->description, error);
}

static bool copy_file(gc_entry *entry, const gc_reader *from, gc_zip_entry zipped, gc_error *error) {
    gc_buffer header = {0};
    const bool ok =
        gc_zip_format_local_header(&zipped, &header, error) &&
        gc_entry_copy(entry, &header, from, (gc_extent){zipped.offset, .size = zipped.size}, error);
    gc_buffer_release(&header);
    zipped.offset = entry->offset;
    return ok && gc_zip_format_central_header(&zipped, &entry->description, error);
}

static bool copy_member(gc_entry *entry, gc_container *from, const gc_member *member, gc_error *error) {
    gc_buffer name = {0};
    const bool ok =
        gc_buffer_printf(&name, error, "%s" GC_NPZ_ENDING, entry->name) &&
        copy_file(entry, &from->reader,
                  (gc_zip_entry){(const char *)name.data, member->extent.offset, member->extent.size,
                                 member->unpacked_size, member->crc, .is_deflated = member->is_deflated},
                  error);
    gc_buffer_release(&name);
    return ok;
}

typedef struct {
    gc_archive *archive;
    const gc_container *from;
} copying;

static bool copy_unless_member(void *context, const gc_zip_entry *zipped, gc_error *error) {
    const copying *c = context;
    if (gc_npz_is_member(zipped->name)) return true;
    if (zipped->is_foreign)
        return gc_fail(
            error, GC_BAD_DATA,
            "%s: '%s' is encrypted, or packed otherwise than by NumPy, so it can't be copied; take "
            "it out with 'zip -d'",
            c->from->name.text, gc_show_string(zipped->name).text);
    gc_entry *entry = gc_archive_add(c->archive, zipped->name, error);
    return entry && copy_file(entry, &c->from->reader, *zipped, error);
}

static bool copy_other_files(gc_archive *archive, gc_container *from, gc_error *error) {
    gc_reader_seek(&from->reader, from->start);
    return gc_zip_list(&from->reader, copy_unless_member, &(copying){archive, from}, NULL, error);
}

static bool finish(gc_archive *archive, gc_error *error) {
    const size_t count = gc_archive_entry_count(archive);
    gc_buffer directory = {0};
    bool ok = true;
    for (size_t k = 0; ok && k < count; k++) {
        const gc_buffer *record = &gc_archive_entry(archive, k)->description;
        ok = gc_buffer_append(&directory, record->data, record->size, error);
    }
    ok = ok && gc_zip_format_end(count, archive->size, &archive->metadata, &directory, error) &&
         gc_sink_write(archive->sink, directory.data, directory.size, error);
    gc_buffer_release(&directory);
    return ok;
}

const gc_writer gc_npz_writer = {.open = open_member,
                                 .format_header = format_header,
                                 .digest = digest,
                                 .merge = merge,
                                 .archive = &(const gc_archive_writer){.is_sequential = true,
                                                                       .begin_member = begin_member,
                                                                       .pack = pack,
                                                                       .close_member = close_member,
                                                                       .end_member = end_member,
                                                                       .copy_member = copy_member,
                                                                       .copy_other_files = copy_other_files,
                                                                       .finish = finish}};
