// A program's tables in device memory. Neither making nor freeing them waits for anyone else's work: they
// have a stream of their own, on which they are freed after all runs that read them.
#pragma once
#include "backends/gpu/gpu.h"
#include "pred/program.h"

typedef struct {
    uint8_t *data;
    gc_handle stream;
} gc_device_tables;

// A multiple of 16.
static inline size_t gc_tables_size(const gc_program *program) {
    return program->table_words * sizeof(uint64_t);
}

// They must be closed even if this fails.
bool gc_device_tables_open(gc_device_tables *self, const gc_gpu *gpu, const gc_program *program,
                           gc_error *error);
// Makes them last until the work that is now on that stream is done.
bool gc_device_tables_outlast(const gc_device_tables *self, const gc_gpu *gpu, gc_handle stream,
                              gc_error *error);
void gc_device_tables_close(gc_device_tables *self, const gc_gpu *gpu);
