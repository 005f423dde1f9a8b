// The target for any format that is both read and written. The input is a whole file.
#pragma once
#include "fuzz.h"

static inline bool keep_all(const char *from, const char *to, size_t chunk_size, const uint8_t *data,
                            size_t size, gc_buffer *output, gc_error *error) {
    gc_config config = GC_DEFAULT_CONFIG;
    config.input.format = format_named(from);
    config.output_format = to ? format_named(to) : NULL;
    config.predicates = (gc_predicates){(const char *[]){"true"}, 1};
    config.preference = GC_USE_CPU;
    config.threads = 1;
    config.chunk_size = chunk_size;
    const bool ok = run_job(config, data, size, output, error);
    DEMAND(ok || error->code == GC_BAD_DATA || error->code == GC_BAD_REQUEST);
    return ok;
}

static inline bool are_equal(const gc_buffer *a, const gc_buffer *b) {
    return a->size == b->size && memcmp(a->data, b->data, a->size) == 0;
}

// The elements don't depend on the chunk size, and what is written holds the same ones and is its own result.
// `relative` is another format, which must read what it writes of them; or NULL.
static inline void demand_round_trip(const char *format, const char *relative, const uint8_t *data,
                                     size_t size) {
    gc_error error;
    gc_buffer elements = {0}, written = {0}, again = {0};
    const bool is_read = keep_all(format, "raw", 4096, data, size, &elements, &error);
    DEMAND(keep_all(format, "raw", 1 + size % 61, data, size, &again, &error) == is_read);
    DEMAND(!is_read || are_equal(&elements, &again));
    if (is_read && keep_all(format, NULL, 4096, data, size, &written, &error)) {
        DEMAND(keep_all(format, "raw", 4096, written.data, written.size, &again, &error) &&
               are_equal(&elements, &again));
        DEMAND(keep_all(format, NULL, 4096, written.data, written.size, &again, &error) &&
               are_equal(&written, &again));
    }
    if (is_read && relative && keep_all(format, relative, 4096, data, size, &written, &error))
        DEMAND(keep_all(relative, "raw", 4096, written.data, written.size, &again, &error));
    gc_buffer_release(&elements);
    gc_buffer_release(&written);
    gc_buffer_release(&again);
}
