#include "backends/gpu/tables.h"

bool gc_device_tables_open(gc_device_tables *self, const gc_gpu *gpu, const gc_program *program,
                           gc_error *error) {
    const gc_driver *driver = &gpu->driver;
    const size_t size = gc_tables_size(program);
    gc_handle stream;
    uint8_t *data;
    *self = (gc_device_tables){0};
    if (size == 0) return true;
    if (!GC_CALL(driver, error, cuStreamCreate, &stream, GC_CU_STREAM_NON_BLOCKING)) return false;
    self->stream = stream;
    if (!GC_CALL(driver, error, cuMemAllocAsync, &data, size, stream)) return false;
    self->data = data;
    return GC_CALL(driver, error, cuMemcpyHtoDAsync, data, program->tables, size, stream) &&
           GC_CALL(driver, error, cuStreamSynchronize, stream);
}

bool gc_device_tables_outlast(const gc_device_tables *self, const gc_gpu *gpu, gc_handle stream,
                              gc_error *error) {
    const gc_driver *driver = &gpu->driver;
    gc_handle event;
    if (!GC_CALL(driver, error, cuEventCreate, &event, GC_CU_EVENT_DISABLE_TIMING)) return false;
    const bool ok = GC_CALL(driver, error, cuEventRecord, event, stream) &&
                    GC_CALL(driver, error, cuStreamWaitEvent, self->stream, event, 0);
    driver->cuEventDestroy(event);
    return ok;
}

void gc_device_tables_close(gc_device_tables *self, const gc_gpu *gpu) {
    if (self->data) gpu->driver.cuMemFreeAsync(self->data, self->stream);
    if (self->stream) gpu->driver.cuStreamDestroy(self->stream);
    *self = (gc_device_tables){0};
}
