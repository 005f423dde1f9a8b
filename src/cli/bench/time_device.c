#include "cli/bench/timing.h"

#include "base/bits.h"
#include "gpu/queue.h"

typedef enum { UPLOAD, COPY, COMPACT } action;

typedef struct {
    const gc_workload *work;
    gc_queue queue;
    gc_device_buffer input, output;
    gc_device_batch batch;
} rig;

static bool enqueue(rig *r, action what, gc_error *error) {
    const gc_driver *driver = &r->queue.gpu->driver;
    gc_handle stream = r->queue.stream;
    const gc_buffer *storage = &r->work->storage;
    if (what == COMPACT) return gc_queue_compact(&r->queue, &r->batch, error);
    return GC_CALL(driver, error, record_event, r->queue.marks[0], stream) &&
           (what == UPLOAD
                ? GC_CALL(driver, error, upload, r->input.address, storage->data, storage->size, stream)
                : GC_CALL(driver, error, copy, r->batch.emitted, r->batch.elements,
                          gc_workload_bytes(r->work), stream)) &&
           GC_CALL(driver, error, record_event, r->queue.marks[GC_MARKS - 1], stream);
}

static bool add_interval(const rig *r, int from, int to, gc_samples *samples, gc_error *error) {
    float milliseconds;
    if (!GC_CALL(&r->queue.gpu->driver, error, elapsed_time, &milliseconds, r->queue.marks[from],
                 r->queue.marks[to]))
        return false;
    gc_add_sample(samples, milliseconds / 1e3);
    return true;
}

// `stages` may be NULL.
static bool measure(rig *r, action what, gc_timing *timing, double *stages, gc_error *error) {
    gc_samples whole = {0}, parts[GC_STAGES] = {0};
    while (gc_needs_samples(&whole)) {
        if (!enqueue(r, what, error) || !gc_queue_wait(&r->queue, error) ||
            !add_interval(r, 0, GC_MARKS - 1, &whole, error))
            return false;
        for (int k = 0; stages && k < GC_STAGES; k++)
            if (!add_interval(r, k, k + 1, &parts[k], error)) return false;
    }
    *timing = gc_summarise(&whole);
    for (int k = 0; stages && k < GC_STAGES; k++)
        stages[k] = gc_summarise(&parts[k]).median;
    return true;
}

// The output is spoiled first, so that an earlier run's can't pass for this one's.
static bool check(rig *r, gc_error *error) {
    const gc_driver *driver = &r->queue.gpu->driver;
    const gc_buffer *expected = &r->work->expected;
    gc_buffer got = {0};
    bool ok = gc_buffer_reset(&got, expected->size, error) &&
              GC_CALL(driver, error, fill, r->output.address, 0xA5, r->output.capacity, r->queue.stream) &&
              enqueue(r, COMPACT, error) &&
              GC_CALL(driver, error, download, got.data, r->output.address, got.size, r->queue.stream) &&
              gc_queue_wait(&r->queue, error);
    if (ok && (*r->queue.kept * r->work->task.element_size != expected->size ||
               memcmp(got.data, expected->data, got.size) != 0))
        ok = gc_fail_mismatch(r->queue.kernel, error);
    gc_buffer_release(&got);
    return ok;
}

bool gc_time_on_device(const gc_workload *work, const gc_gpu *gpu, gc_bench_row *row, double *upload_seconds,
                       gc_error *error) {
    rig r = {.work = work};
    bool ok = gc_queue_open(&r.queue, gpu, row->kernel, &work->task, error) &&
              gc_device_buffer_reserve(gpu, &r.input, work->storage.size, error) &&
              gc_device_buffer_reserve(gpu, &r.output, gc_workload_bytes(work), error);
    for (int k = 0; ok && k < GC_MARKS; k++)
        ok = GC_CALL(&gpu->driver, error, create_event, &r.queue.marks[k], 0);
    r.batch = (gc_device_batch){.elements = r.input.address + (size_t)(work->elements - work->storage.data),
                                .emitted = r.output.address,
                                .count = work->count};

    gc_timing upload = {0}, copy = {0};
    ok = ok && measure(&r, UPLOAD, &upload, NULL, error) && measure(&r, COPY, &copy, NULL, error) &&
         check(&r, error) &&
         measure(&r, COMPACT, &row->time, row->kernel == GC_BLELLOCH ? row->stages : NULL, error);
    *upload_seconds = upload.median;
    row->copy_seconds = copy.median;

    gc_queue_close(&r.queue);
    for (int k = 0; k < GC_MARKS; k++)
        if (r.queue.marks[k]) gpu->driver.destroy_event(r.queue.marks[k]);
    gc_device_buffer_release(gpu, &r.input);
    gc_device_buffer_release(gpu, &r.output);
    return ok;
}
