#include "gpu/tables.h"

#include "gpu/store.h"

bool gc_tables_upload(const gc_gpu *gpu, const gc_program *program, gc_device_buffer *tables,
                      gc_error *error) {
    const size_t size = gc_tables_size(program);
    return size == 0 || (gc_device_buffer_reserve(gpu, tables, size, error) &&
                         GC_CALL(&gpu->driver, error, cuMemcpyHtoDAsync, tables->data, program->tables, size,
                                 GC_CU_STREAM_PER_THREAD) &&
                         GC_CALL(&gpu->driver, error, cuStreamSynchronize, GC_CU_STREAM_PER_THREAD));
}

bool gc_tables_keep_in_graph(const gc_gpu *gpu, const gc_program *program, uint8_t *room, gc_device_run *run,
                             gc_error *error) {
    int is_capturing = 0;
    if (program->table_words &&
        !GC_CALL(&gpu->driver, error, cuStreamIsCapturing, run->stream, &is_capturing))
        return false;
    if (!is_capturing) return true;
    run->tables = room;
    return gc_store_enqueue(gpu, room, program->tables, gc_tables_size(program), run->stream, error);
}
