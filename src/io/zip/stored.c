// Each read is summed while it is in the cache, and the sums are combined in order. Whatever the reads have
// not covered by the end is read then.
#include "io/zip/stored.h"

#include "base/bits.h"
#include "io/library.h"
#include "io/zip/crc.h"

#ifdef GC_ISAL_LIBRARY
#include <isa-l/crc.h>
#include <pthread.h>
#include <stdlib.h>

#define ISAL_CALLS(X) X(crc32_gzip_refl)

enum { MOST_WAITING = 256, STEP = 256 << 10 };

typedef struct {
    uint64_t start, end;
    uint32_t crc;
} piece;

typedef struct {
    gc_source source;
    gc_source *below;
    uint32_t stated_crc;
    struct {
        ISAL_CALLS(GC_CALL_POINTER)
    } isal;

    pthread_mutex_t lock; // for all below
    _Atomic uint64_t summed_to;
    uint32_t crc;
    size_t waiting_count;
    piece waiting[MOST_WAITING]; // read before their turn
} checked_source;

static void add_piece(checked_source *self, piece added) {
    pthread_mutex_lock(&self->lock);
    self->waiting[gc_min(self->waiting_count, MOST_WAITING - 1)] = added;
    self->waiting_count += self->waiting_count < MOST_WAITING;
    for (size_t k = 0; k < self->waiting_count;) {
        const piece due = self->waiting[k++];
        if (due.start > self->summed_to) continue;
        self->waiting[k - 1] = self->waiting[--self->waiting_count];
        k = 0;
        if (due.start < self->summed_to) continue;
        self->crc = gc_crc_combine(self->crc, due.crc, due.end - due.start);
        self->summed_to = due.end;
    }
    pthread_mutex_unlock(&self->lock);
}

static bool read_at(const gc_source *source, uint8_t *bytes, size_t size, uint64_t offset, gc_error *error) {
    checked_source *self = (checked_source *)source;
    if (!self->below->methods->read_at(self->below, bytes, size, offset, error)) return false;
    const uint64_t start = gc_max(offset, self->summed_to), end = offset + size;
    if (start < end)
        add_piece(self,
                  (piece){start, end, self->isal.crc32_gzip_refl(0, bytes + (start - offset), end - start)});
    return true;
}

static bool verify(gc_source *source, gc_error *error) {
    checked_source *self = (checked_source *)source;
    gc_buffer block = {0};
    bool ok = true;
    while (ok && self->summed_to < source->size)
        ok = gc_buffer_reset(&block, gc_min(STEP, source->size - self->summed_to), error) &&
             read_at(source, block.data, block.size, self->summed_to, error);
    gc_buffer_release(&block);
    return ok && (self->crc == self->stated_crc ||
                  gc_fail(error, GC_BAD_DATA, "%s: the data fails its checksum; copy or download it again",
                          source->name.text));
}

static void close_checked(gc_source *source, uint64_t position) {
    gc_source *below = ((checked_source *)source)->below;
    below->methods->close(below, position);
    free(source);
}

bool gc_zip_stack_checksum(gc_reader *reader, uint32_t crc, gc_error *error) {
    static const gc_source_methods methods = {.read_at = read_at, .verify = verify, .close = close_checked};
    gc_source *below = reader->source;
    checked_source *self = gc_allocate(1, sizeof *self, error);
    if (!self || !gc_library_load(GC_ISAL_LIBRARY, GC_CALL_NAMES(ISAL_CALLS), &self->isal, below->name.text,
                                  "zip", error)) {
        free(self);
        return false;
    }
    self->source = gc_source_above(below, &methods);
    self->source.fd = below->fd;
    self->below = below;
    self->stated_crc = crc;
    self->summed_to = below->start;
    pthread_mutex_init(&self->lock, NULL);
    gc_reader_stack(reader, &self->source);
    return true;
}
#else
bool gc_zip_stack_checksum(gc_reader *reader, uint32_t crc, gc_error *error) {
    (void)crc;
    return gc_library_fail_absent("libisal", gc_reader_name(reader), "zip", error);
}
#endif
