#include "schema/archive/writer.h"

#include "base/bits.h"
#include "io/spool.h"

#include <stdlib.h>
#include <unistd.h>

static const gc_archive_writer *writer_of(const gc_archive *archive) {
    return archive->format->writer->archive;
}

static bool is_new_name(gc_archive *archive, const char *name, gc_error *error) {
    for (size_t k = gc_name_index_first(&archive->names, name, strlen(name)); k != GC_NO_NAME;
         k = gc_name_index_next(&archive->names, k))
        if (strcmp(gc_archive_entry(archive, k)->name, name) == 0)
            return gc_fail(
                error, GC_BAD_REQUEST,
                "%s: two members would be named '%s'; rename one, or give each input its own output "
                "with --output DIR/",
                archive->sink->name.text, gc_show_string(name).text);
    return gc_name_index_add(&archive->names, name, strlen(name), error);
}

gc_entry *gc_archive_add(gc_archive *archive, const char *name, gc_error *error) {
    gc_entry *entry = is_new_name(archive, name, error) ? gc_allocate(1, sizeof *entry, error) : NULL;
    if (!entry || !gc_buffer_append(&archive->entries, &entry, sizeof(gc_entry *), error)) {
        free(entry);
        return NULL;
    }
    *entry = (gc_entry){archive, gc_duplicate(name, strlen(name) + 1, error), .spool = -1, .alignment = 1};
    return entry->name ? entry : NULL;
}

static bool open_spool(gc_entry *entry, gc_error *error) {
    gc_archive *archive = entry->archive;
    if (entry->waits || writer_of(archive)->is_sequential) return (entry->spool = gc_spool_open(error)) >= 0;
    if (archive->spool < 0) archive->spool = gc_spool_open(error);
    entry->offset = archive->size;
    return (entry->spool = archive->spool) >= 0;
}

static void close_spool(gc_entry *entry) {
    if (entry->spool >= 0 && entry->spool != entry->archive->spool) close(entry->spool);
    entry->spool = -1;
}

static void close_state(gc_entry *entry) {
    if (entry->state) writer_of(entry->archive)->close_member(entry->state);
    entry->state = NULL;
}

static bool put(gc_entry *entry, const void *bytes, size_t size, gc_error *error) {
    entry->size += size;
    return entry->spool < 0 ? gc_sink_write(entry->archive->sink, bytes, size, error)
                            : gc_spool_write(entry->spool, bytes, size, error);
}

static bool write_header(const gc_archive *archive, const gc_output *output, uint64_t count, size_t *size,
                         gc_error *error) {
    gc_buffer header = {0};
    const bool ok = archive->format->writer->format_header(output, count, &header, error) &&
                    gc_sink_write(archive->sink, header.data, header.size, error);
    *size = header.size;
    gc_buffer_release(&header);
    return ok;
}

bool gc_entry_begin(gc_entry *entry, const gc_output *output, gc_error *error) {
    const gc_archive_writer *writer = writer_of(entry->archive);
    if (writer->begin_member && !writer->begin_member(entry, error)) return false;
    entry->header_offset = writer->is_sequential && !entry->waits ? gc_sink_tell(entry->archive->sink) : -1;
    return entry->header_offset >= 0 ? write_header(entry->archive, output, 0, &(size_t){0}, error)
                                     : open_spool(entry, error);
}

static bool pack_and_put(gc_entry *entry, gc_string bytes, bool is_last, gc_error *error) {
    const gc_archive_writer *writer = writer_of(entry->archive);
    return (!writer->pack || writer->pack(entry, &bytes, is_last, error)) &&
           put(entry, bytes.text, bytes.length, error);
}

bool gc_entry_write(gc_entry *entry, const uint8_t *bytes, size_t size, gc_error *error) {
    return !size || pack_and_put(entry, (gc_string){(const char *)bytes, size}, false, error);
}

static bool seek(const gc_sink *sink, uint64_t offset, gc_error *error) {
    return lseek(sink->fd, (off_t)offset, SEEK_SET) >= 0 || gc_sink_fail(sink, error);
}

static bool put_in_place(gc_entry *entry, const gc_output *output, uint64_t count, gc_error *error) {
    gc_archive *archive = entry->archive;
    const uint64_t start = (uint64_t)entry->header_offset;
    size_t header_size = 0;
    const bool ok = entry->spool >= 0 ? write_header(archive, output, count, &header_size, error) &&
                                            gc_spool_copy(entry->spool, 0, entry->size, archive->sink, error)
                                      : seek(archive->sink, start, error) &&
                                            write_header(archive, output, count, &header_size, error) &&
                                            seek(archive->sink, start + header_size + entry->size, error);
    close_spool(entry);
    entry->offset = archive->size;
    archive->size += header_size + entry->size;
    return ok;
}

bool gc_entry_end(gc_entry *entry, const gc_output *output, uint64_t count, gc_error *error) {
    gc_archive *archive = entry->archive;
    const gc_archive_writer *writer = writer_of(archive);
    const bool ok = pack_and_put(entry, (gc_string){"", 0}, true, error) &&
                    (!writer->is_sequential || put_in_place(entry, output, count, error)) &&
                    writer->end_member(entry, output, error);
    if (!writer->is_sequential && !entry->waits) archive->size += entry->size;
    close_state(entry);
    return ok;
}

bool gc_entry_copy(gc_entry *entry, const gc_buffer *header, const gc_reader *from, gc_extent extent,
                   gc_error *error) {
    enum { STEP = 256 << 10 };
    gc_archive *archive = entry->archive;
    gc_buffer block = {0};
    entry->offset = archive->size;
    bool ok = (writer_of(archive)->is_sequential || open_spool(entry, error)) &&
              put(entry, header->data, header->size, error);
    for (uint64_t done = 0; ok && done < extent.size; done += block.size)
        ok = gc_buffer_reset(&block, gc_min(STEP, extent.size - done), error) &&
             gc_reader_read_at(from, block.data, block.size, extent.offset + done, error) &&
             put(entry, block.data, block.size, error);
    archive->size += entry->size;
    gc_buffer_release(&block);
    return ok;
}

bool gc_entry_copy_member(gc_entry *entry, gc_container *from, const gc_member *member, gc_error *error) {
    gc_reader reader;
    const bool ok = gc_container_open_member(from, member, &reader, error) &&
                    gc_source_verify(reader.source, error) &&
                    writer_of(entry->archive)->copy_member(entry, from, member, error);
    gc_reader_close(&reader);
    return ok;
}

bool gc_archive_copy_metadata(gc_archive *archive, gc_container *from, gc_error *error) {
    const gc_archive_writer *writer = writer_of(archive);
    gc_buffer *own = &archive->metadata;
    const gc_buffer *other = &from->metadata;
    if (other->size && !own->size && !gc_buffer_append(own, other->data, other->size, error)) return false;
    if (other->size && (own->size != other->size || memcmp(own->data, other->data, own->size) != 0))
        return gc_fail(
            error, GC_BAD_DATA,
            "%s: its metadata differs from an earlier input's; give each input its own output with "
            "--output DIR/",
            from->name.text);
    return !writer->copy_other_files || writer->copy_other_files(archive, from, error);
}

bool gc_archive_finish(gc_archive *archive, gc_error *error) {
    return writer_of(archive)->finish(archive, error);
}

void gc_archive_release(gc_archive *archive) {
    for (size_t k = 0; k < gc_archive_entry_count(archive); k++) {
        gc_entry *entry = gc_archive_entry(archive, k);
        close_state(entry);
        close_spool(entry);
        gc_buffer_release(&entry->description);
        free(entry->name);
        free(entry);
    }
    if (archive->spool >= 0) close(archive->spool);
    gc_buffer_release(&archive->entries);
    gc_name_index_release(&archive->names);
    gc_buffer_release(&archive->metadata);
}
