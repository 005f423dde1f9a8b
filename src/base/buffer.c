#include "base/buffer.h"

#include "base/bits.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

static void *checked(void *block, size_t size, gc_error *error) {
    if (!block) gc_error_set(error, GC_NO_MEMORY, "out of memory asking for %zu bytes", size);
    return block;
}

void *gc_allocate(size_t count, size_t size, gc_error *error) {
    return checked(calloc(gc_max(count, 1), size), count * size, error);
}

void *gc_duplicate(const void *bytes, size_t size, gc_error *error) {
    void *copy = gc_allocate(size, 1, error);
    return copy ? memcpy(copy, bytes, size) : NULL;
}

void *gc_allocate_pages(size_t *size, gc_error *error) {
    enum { HUGE_PAGE = 2 << 20 };
    const size_t page = (size_t)sysconf(_SC_PAGESIZE), alignment = *size < HUGE_PAGE ? page : HUGE_PAGE;
    *size = gc_round_up(*size, page);
    uint8_t *block = checked(aligned_alloc(alignment, gc_round_up(*size, alignment)), *size, error);
    if (!block) return NULL;
    madvise(block, *size, MADV_HUGEPAGE);
    for (size_t at = 0; at < *size; at += page)
        block[at] = 0;
    return block;
}

bool gc_buffer_reserve(gc_buffer *buffer, size_t capacity, gc_error *error) {
    if (buffer->data && capacity <= buffer->capacity) return true;
    gc_buffer grown = *buffer;
    // A small buffer takes longer to move than its room is worth.
    const size_t growth = buffer->capacity < 1024 ? 3 * buffer->capacity : buffer->capacity / 2;
    grown.capacity = gc_round_up(gc_max(capacity, buffer->capacity + growth), 64);
    // Aligning to a cache line speeds up vector loops, but makes allocating a small block several times
    // slower.
    const size_t total = grown.capacity + GC_SLACK,
                 alignment = grown.capacity < 1024 ? _Alignof(max_align_t) : 64;
    grown.data = buffer->allocator ? buffer->allocator->allocate(buffer->allocator, total, error)
                                   : checked(aligned_alloc(alignment, total), total, error);
    if (!grown.data) return false;
    if (buffer->data) memcpy(grown.data, buffer->data, buffer->size);
    gc_buffer_release(buffer);
    *buffer = grown;
    return true;
}

bool gc_buffer_reset(gc_buffer *buffer, size_t size, gc_error *error) {
    buffer->size = 0;
    if (!gc_buffer_reserve(buffer, size, error)) return false;
    buffer->size = size;
    return true;
}

bool gc_buffer_append(gc_buffer *buffer, const void *bytes, size_t size, gc_error *error) {
    if (!gc_buffer_reserve(buffer, buffer->size + size, error)) return false;
    if (size) memcpy(buffer->data + buffer->size, bytes, size);
    buffer->size += size;
    return true;
}

bool gc_buffer_printf(gc_buffer *buffer, gc_error *error, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    const size_t length = (size_t)vsnprintf(NULL, 0, format, arguments);
    va_end(arguments);
    if (!gc_buffer_reserve(buffer, buffer->size + length, error)) return false;
    va_start(arguments, format);
    vsnprintf((char *)buffer->data + buffer->size, length + 1, format, arguments);
    va_end(arguments);
    buffer->size += length;
    return true;
}

void gc_buffer_release(gc_buffer *buffer) {
    if (!buffer->allocator)
        free(buffer->data);
    else if (buffer->data)
        buffer->allocator->release(buffer->allocator, buffer->data);
    *buffer = (gc_buffer){.allocator = buffer->allocator};
}
