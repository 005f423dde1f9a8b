// Brings a program's lookup tables to the device.
#pragma once
#include "gpu/device_run.h"

// In bytes; a multiple of 16.
static inline size_t gc_tables_size(const gc_program *program) {
    return program->table_words * sizeof(uint64_t);
}

// Allocates, copies and waits, unless the program has none.
bool gc_tables_upload(const gc_gpu *gpu, const gc_program *program, gc_device_buffer *tables,
                      gc_error *error);
// A graph may outlive the uploaded tables. So if the run is being captured, this has it write a copy to
// `room`, and use that.
bool gc_tables_keep_in_graph(const gc_gpu *gpu, const gc_program *program, uint8_t *room, gc_device_run *run,
                             gc_error *error);
