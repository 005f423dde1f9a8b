// Deflate blocks that end on a byte can follow one another freely (RFC 1951, section 3.2.3). So the prefix is
// stored blocks, the rest is packed in pieces of one size, and an empty last block ends it.
#include "io/zip/packer.h"

#include "base/bits.h"
#include "base/types.h"
#include "io/library.h"
#include "io/zip/crc.h"

#include <stdlib.h>

#ifdef GC_ISAL_LIBRARY
#include <isa-l/crc.h>
#include <isa-l/igzip_lib.h>

#define CALLS(X) X(crc32_gzip_refl) X(isal_deflate_stateless_init) X(isal_deflate_stateless)

enum { PIECE = 128 << 10, MOST_PACKED = PIECE + 1024, LEVEL = 2 };

typedef struct {
    struct isal_zstream stream;
    size_t waiting_size;
    uint8_t waiting[PIECE + GC_SLACK];
    _Alignas(16) uint8_t tables[ISAL_DEF_LVL2_DEFAULT];
} deflater;

struct gc_zip_packer {
    struct {
        CALLS(GC_CALL_POINTER)
    } call;
    uint64_t size, unpacked_size;
    deflater *deflater; // or NULL
    gc_buffer packed;
};

gc_zip_packer *gc_zip_packer_open(bool deflates, const char *file, gc_error *error) {
    gc_zip_packer *packer = gc_allocate(1, sizeof *packer, error);
    if (packer && gc_library_load(GC_ISAL_LIBRARY, GC_CALL_NAMES(CALLS), &packer->call, file, "zip", error) &&
        (!deflates || (packer->deflater = gc_allocate(1, sizeof(deflater), error))))
        return packer;
    free(packer);
    return NULL;
}

static bool deflate_waiting(gc_zip_packer *packer, gc_error *error) {
    deflater *d = packer->deflater;
    struct isal_zstream *stream = &d->stream;
    if (!gc_buffer_reserve(&packer->packed, packer->packed.size + MOST_PACKED, error)) return false;
    packer->call.isal_deflate_stateless_init(stream);
    stream->level = LEVEL;
    stream->level_buf = d->tables;
    stream->level_buf_size = sizeof d->tables;
    stream->flush = FULL_FLUSH;
    stream->next_in = d->waiting;
    stream->avail_in = (uint32_t)d->waiting_size;
    stream->next_out = packer->packed.data + packer->packed.size;
    stream->avail_out = MOST_PACKED;
    if (packer->call.isal_deflate_stateless(stream) != COMP_OK)
        return gc_fail(error, GC_IO_FAILED, "a member could not be compressed; write it with another format");
    packer->packed.size += stream->total_out;
    d->waiting_size = 0;
    return true;
}

static bool deflate_some(gc_zip_packer *packer, gc_string *bytes, bool is_last, gc_error *error) {
    static const uint8_t last_block[] = {3, 0};
    deflater *d = packer->deflater;
    packer->packed.size = 0;
    for (size_t at = 0, taken; at < bytes->length; at += taken) {
        taken = gc_min(bytes->length - at, PIECE - d->waiting_size);
        memcpy(d->waiting + d->waiting_size, bytes->text + at, taken);
        d->waiting_size += taken;
        if (d->waiting_size == PIECE && !deflate_waiting(packer, error)) return false;
    }
    if (is_last && ((d->waiting_size && !deflate_waiting(packer, error)) ||
                    !gc_buffer_append(&packer->packed, last_block, sizeof last_block, error)))
        return false;
    *bytes = (gc_string){(const char *)packer->packed.data, packer->packed.size};
    return true;
}

uint32_t gc_zip_sum(const gc_zip_packer *packer, const uint8_t *bytes, size_t size) {
    return packer->call.crc32_gzip_refl(0, bytes, size);
}

bool gc_zip_pack(gc_zip_packer *packer, gc_string *bytes, bool is_last, gc_error *error) {
    packer->unpacked_size += bytes->length;
    if (packer->deflater && !deflate_some(packer, bytes, is_last, error)) return false;
    packer->size += bytes->length;
    return true;
}

bool gc_zip_pack_prefix(const gc_zip_packer *packer, const gc_buffer *prefix, uint32_t crc, gc_buffer *stored,
                        gc_zip_entry *entry, gc_error *error) {
    const size_t before = stored->size;
    for (size_t at = 0, size; at < prefix->size; at += size) {
        size = gc_min(prefix->size - at, UINT16_MAX);
        uint8_t block_header[5] = {0};
        gc_store_bits(block_header + 1, size | ~size << 16, 4, false);
        if ((packer->deflater && !gc_buffer_append(stored, block_header, sizeof block_header, error)) ||
            !gc_buffer_append(stored, prefix->data + at, size, error))
            return false;
    }
    entry->is_deflated = packer->deflater != NULL;
    entry->size = stored->size - before + packer->size;
    entry->unpacked_size = prefix->size + packer->unpacked_size;
    entry->crc = gc_crc_combine(gc_zip_sum(packer, prefix->data, prefix->size), crc, packer->unpacked_size);
    return true;
}

void gc_zip_packer_close(gc_zip_packer *packer) {
    gc_buffer_release(&packer->packed);
    free(packer->deflater);
    free(packer);
}
#else
gc_zip_packer *gc_zip_packer_open(bool deflates, const char *file, gc_error *error) {
    (void)deflates;
    gc_library_fail_absent("libisal", file, "zip", error);
    return NULL;
}

// With no packer, nothing calls these.

uint32_t gc_zip_sum(const gc_zip_packer *packer, const uint8_t *bytes, size_t size) {
    (void)packer, (void)bytes, (void)size;
    abort();
}

bool gc_zip_pack(gc_zip_packer *packer, gc_string *bytes, bool is_last, gc_error *error) {
    (void)packer, (void)bytes, (void)is_last, (void)error;
    abort();
}

bool gc_zip_pack_prefix(const gc_zip_packer *packer, const gc_buffer *prefix, uint32_t crc, gc_buffer *stored,
                        gc_zip_entry *entry, gc_error *error) {
    (void)packer, (void)prefix, (void)crc, (void)stored, (void)entry, (void)error;
    abort();
}

void gc_zip_packer_close(gc_zip_packer *packer) {
    (void)packer;
    abort();
}
#endif
