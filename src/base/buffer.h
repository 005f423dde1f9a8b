// A growable run of bytes.
#pragma once
#include "base/error.h"

#include <stdint.h>

// Bytes past a buffer's capacity that may be read and written, so that vector code needs no tail
// loops: 64 elements of 8 bytes, and one more vector.
enum { GC_SLACK = 64 * 8 + 64 };

// Lets a back end supply pinned memory. Blocks are aligned to 64 bytes.
typedef struct gc_allocator {
    void *(*allocate)(const struct gc_allocator *self, size_t size, gc_error *error);
    void (*release)(const struct gc_allocator *self, void *block);
} gc_allocator;

typedef struct {
    uint8_t *data;
    size_t size, capacity;
    const gc_allocator *allocator; // NULL for the heap
} gc_buffer;

// Growing keeps the first `size` bytes. After success, data is not NULL.
bool gc_buffer_reserve(gc_buffer *buffer, size_t capacity, gc_error *error);
bool gc_buffer_append(gc_buffer *buffer, const void *bytes, size_t size, gc_error *error);
bool gc_buffer_printf(gc_buffer *buffer, gc_error *error, const char *format, ...)
    __attribute__((format(printf, 3, 4)));
// Sets the size. The contents are then undefined.
bool gc_buffer_reset(gc_buffer *buffer, size_t size, gc_error *error);
void gc_buffer_release(gc_buffer *buffer);

// Zeroed memory for free(), or NULL and an error.
void *gc_allocate(size_t count, size_t size, gc_error *error);
// A copy for free(), or NULL and an error.
void *gc_duplicate(const void *bytes, size_t size, gc_error *error);
// Whole pages for free(), huge where they fit, and already touched. Rounds *size up.
void *gc_allocate_pages(size_t *size, gc_error *error);

// A buffer as an array of `type`.
#define GC_ITEMS(buffer, type) ((type *)(void *)(buffer).data)
#define GC_COUNT(buffer, type) ((buffer).size / sizeof(type))
