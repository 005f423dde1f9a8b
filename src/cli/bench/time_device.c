// Times a GPU kernel on data that is already on the device, by the device's own clock.
#include "cli/bench/timing.h"

#include "backends/gpu/queue.h"
#include "base/bits.h"

typedef enum { UPLOAD, COPY, COMPACT } action;

enum { START, AFTER_PREDICATE = 1 + GC_AFTER_PREDICATE, AFTER_PRESCAN = 1 + GC_AFTER_PRESCAN, END, EVENTS };

typedef struct {
    const gc_workload *work;
    const gc_driver *driver;
    gc_kernel kernel;
    gc_queue queue;
    gc_handle events[EVENTS];
    gc_device_buffer input, output;
} rig;

static bool enqueue_action(rig *r, action what, gc_error *error) {
    const gc_workload *work = r->work;
    const size_t size = gc_workload_bytes(work);
    if (what == UPLOAD)
        return GC_CALL(r->driver, error, cuMemcpyHtoDAsync, r->input.data, work->elements.data, size,
                       r->queue.stream);
    if (what == COPY)
        return GC_CALL(r->driver, error, cuMemcpyDtoDAsync, r->output.data, r->input.data, size,
                       r->queue.stream);
    const gc_column column = {r->input.data, (ptrdiff_t)work->element_size, NULL};
    return gc_queue_compact(
        &r->queue,
        &(gc_batch){&column, &(gc_output_buffer){r->output.data, work->count}, .count = work->count}, error);
}

static bool enqueue(rig *r, action what, gc_error *error) {
    return GC_CALL(r->driver, error, cuEventRecord, r->events[START], r->queue.stream) &&
           enqueue_action(r, what, error) &&
           GC_CALL(r->driver, error, cuEventRecord, r->events[END], r->queue.stream);
}

static bool add_interval(const rig *r, int from, int to, gc_samples *samples, gc_error *error) {
    float milliseconds;
    if (!GC_CALL(r->driver, error, cuEventElapsedTime, &milliseconds, r->events[from], r->events[to]))
        return false;
    gc_add_sample(samples, milliseconds / 1e3);
    return true;
}

// `stages` may be NULL.
static bool measure(rig *r, action what, gc_timing *timing, double *stages, gc_error *error) {
    gc_samples whole = {0}, parts[GC_STAGES] = {0};
    while (gc_needs_samples(&whole)) {
        if (!enqueue(r, what, error) || !gc_queue_wait(&r->queue, error) ||
            !add_interval(r, START, END, &whole, error))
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
    const gc_driver *driver = r->driver;
    const gc_buffer *expected = &r->work->expected;
    gc_buffer got = {0};
    bool ok =
        gc_buffer_reset(&got, expected->size, error) &&
        GC_CALL(driver, error, cuMemsetD8Async, r->output.data, 0xA5, r->output.capacity, r->queue.stream) &&
        enqueue(r, COMPACT, error) &&
        GC_CALL(driver, error, cuMemcpyDtoHAsync, got.data, r->output.data, got.size, r->queue.stream) &&
        gc_queue_wait(&r->queue, error);
    if (ok && (*r->queue.kept * r->work->element_size != expected->size ||
               memcmp(got.data, expected->data, got.size) != 0))
        ok = gc_fail_mismatch(r->kernel, error);
    gc_buffer_release(&got);
    return ok;
}

bool gc_time_on_device(const gc_workload *work, const gc_gpu *gpu, gc_bench_row *row, double *upload_seconds,
                       gc_error *error) {
    rig r = {.work = work, .driver = &gpu->driver, .kernel = row->kernel};
    bool ok = gc_queue_open(&r.queue, gpu, &work->plan.task,
                            row->kernel == GC_FUSED ? GC_ONE_PASS : GC_THREE_STEPS, error) &&
              gc_device_buffer_reserve(gpu, &r.input, work->elements.size, error) &&
              gc_device_buffer_reserve(gpu, &r.output, gc_workload_bytes(work), error);
    for (int k = 0; ok && k < EVENTS; k++)
        ok = GC_CALL(&gpu->driver, error, cuEventCreate, &r.events[k], 0);
    r.queue.step_events = &r.events[AFTER_PREDICATE];

    gc_timing upload = {0}, copy = {0};
    ok = ok && measure(&r, UPLOAD, &upload, NULL, error) && measure(&r, COPY, &copy, NULL, error) &&
         check(&r, error) &&
         measure(&r, COMPACT, &row->time, row->kernel == GC_BLELLOCH ? row->stages : NULL, error);
    *upload_seconds = upload.median;
    row->copy_seconds = copy.median;

    gc_queue_close(&r.queue);
    for (int k = 0; k < EVENTS; k++)
        if (r.events[k]) gpu->driver.cuEventDestroy(r.events[k]);
    gc_device_buffer_release(gpu, &r.input);
    gc_device_buffer_release(gpu, &r.output);
    return ok;
}
