#include "choose.h"

#include "base/bits.h"
#include "base/host.h"
#include "cpu/cpu.h"

#include <fcntl.h>
#include <stdio.h>

// Measured on an H100 and its host; see docs/performance.md. Only the CPU's cost for the predicate at hand
// is measured on each run, since it varies the most.
static const double read_rate_per_thread = 7e9, read_rate_at_most = 70e9, bus_rate = 42e9;
static const double gpu_startup_seconds = 0.3, gpu_seconds_per_instruction = 0.7e-12;

enum {
    MOST_CPU_THREADS = 32,
    MOST_GPU_THREADS = 12,
    LEAST_FOR_GPU = 32 << 20,
    READ_AHEAD = 64 << 20,
};

// Even one core needs two threads: one reads while the other waits for the device.
size_t gc_gpu_threads(unsigned cpus) {
    return gc_min(cpus + 1, MOST_GPU_THREADS);
}

static double read_seconds(const gc_costs *costs) {
    return costs->bytes / fmin(costs->cpus * read_rate_per_thread, read_rate_at_most);
}

double gc_expected_cpu_seconds(const gc_costs *costs) {
    return read_seconds(costs) + costs->bytes * costs->cpu_seconds_per_byte / costs->cpus;
}

double gc_expected_gpu_seconds(const gc_costs *costs) {
    return gpu_startup_seconds +
           fmax(read_seconds(costs), costs->bytes * fmax(1 / bus_rate, costs->gpu_seconds_per_byte));
}

// Times the CPU on the input's first elements. The first round warms the caches.
static bool time_sample(const gc_pipeline *pipeline, double *seconds_per_byte, gc_error *error) {
    const gc_task *task = &pipeline->task;
    gc_backend *backend = pipeline->backend;
    const size_t size = task->element_size;
    const size_t count = gc_max(gc_min(GC_CPU_CHUNK / size, (4 << 20) / task->program->length), 1);
    gc_buffer sample = {0};
    gc_result result = {0};
    gc_lane *lane = backend->open_lane(backend, task, error);
    bool ok = lane && gc_renew(&sample, (count + 1) * size, error) &&
              gc_read_at(&pipeline->input->source, sample.data, sample.size, pipeline->input->start, error);
    *seconds_per_byte = INFINITY;
    for (int round = 0; ok && round < 3; round++) {
        const double start = gc_seconds();
        ok = backend->run(lane, &(gc_batch){.elements = sample.data + size, .count = count, .first_index = 1},
                          &result, error);
        *seconds_per_byte = fmin(*seconds_per_byte, (gc_seconds() - start) / (double)(count * size));
    }
    if (lane) backend->close_lane(lane);
    gc_release_result(&result);
    gc_release(&sample);
    return ok;
}

// The disk can work while the driver starts.
static gc_backend *start_gpu(const gc_pipeline *pipeline, gc_kernel kernel, gc_report *report,
                             gc_error *error) {
    const double start = gc_seconds();
    posix_fadvise(pipeline->input->source.fd, (off_t)pipeline->input->start, READ_AHEAD, POSIX_FADV_WILLNEED);
    gc_backend *backend = gc_open_backend(kernel, error);
    report->startup_seconds = gc_seconds() - start;
    return backend;
}

#define EXPLAIN(report, ...) (snprintf((report)->reason, sizeof(report)->reason, __VA_ARGS__), true)

// The pipeline has the CPU back end already, and keeps it unless the GPU should finish first.
static bool consider_gpu(gc_pipeline *pipeline, unsigned cpus, gc_report *report, gc_error *error) {
    if (!gc_kernel_is_built(GC_FUSED)) return EXPLAIN(report, "this build has no GPU kernels");
    if (pipeline->totals.total_bytes < LEAST_FOR_GPU)
        return EXPLAIN(report, "the input is too small to pay for starting a GPU");
    if (pipeline->input->format == GC_FORMAT_TEXT)
        return EXPLAIN(report, "parsing text takes the time, and the CPU does that");
    if (!pipeline->input->source.is_seekable)
        return EXPLAIN(report, "a stream's size is unknown, and a pipe is slower than the CPU");

    const gc_task *task = &pipeline->task;
    gc_costs costs = {.bytes = (double)pipeline->totals.total_bytes,
                      .gpu_seconds_per_byte =
                          gpu_seconds_per_instruction * task->program->length / (double)task->element_size,
                      .cpus = cpus};
    if (!time_sample(pipeline, &costs.cpu_seconds_per_byte, error)) return false;
    const double on_cpu = gc_expected_cpu_seconds(&costs), on_gpu = gc_expected_gpu_seconds(&costs);
    gc_error gpu_error = {0};
    gc_backend *gpu = on_gpu < on_cpu ? start_gpu(pipeline, GC_FUSED, report, &gpu_error) : NULL;
    if (gpu_error.status != GC_OK)
        return EXPLAIN(report, "a GPU should be faster, but %.*s",
                       (int)gc_min(strcspn(gpu_error.message, ";"), 300), gpu_error.message);
    if (gpu) {
        pipeline->backend->close(pipeline->backend);
        pipeline->backend = gpu;
    }
    return EXPLAIN(report, "expected %.2f s on %u CPU%s and %.2f s on a GPU", on_cpu, cpus,
                   cpus == 1 ? "" : "s", on_gpu);
}

// Indices and text can be many times the size of their elements, and text becomes records and spans.
static size_t default_chunk_size(const gc_pipeline *pipeline) {
    const bool on_gpu = gc_runs_on_gpu(pipeline->backend->kernel);
    const size_t full = on_gpu ? GC_GPU_CHUNK : GC_CPU_CHUNK;
    if (pipeline->input->format == GC_FORMAT_TEXT) return on_gpu ? full / 4 : full / 2;
    bool expands = pipeline->task.emit == GC_EMIT_INDEX || pipeline->task.emit == GC_EMIT_SCAN;
    for (size_t which = 0; which < GC_OUTPUTS; which++)
        expands |= pipeline->outputs[which] && pipeline->outputs[which]->format == GC_FORMAT_TEXT;
    return expands ? full / 8 * gc_min(pipeline->task.element_size, 8) : full;
}

bool gc_choose_backend(const gc_config *config, gc_pipeline *pipeline, gc_report *report, gc_error *error) {
    const gc_preference preference = config->preference;
    const gc_kernel kernel = preference == GC_USE_KERNEL ? config->kernel
                             : preference == GC_USE_GPU  ? GC_FUSED
                                                         : gc_best_cpu_kernel();
    pipeline->backend =
        gc_runs_on_gpu(kernel) ? start_gpu(pipeline, kernel, report, error) : gc_open_backend(kernel, error);
    if (!pipeline->backend) return false;

    // A lone chunk needs no threads, and so no look at the machine.
    const bool is_tiny = gc_min(pipeline->input->source.size, pipeline->totals.total_bytes) <= 4096 ||
                         pipeline->input->source.has_ended;
    const unsigned cpus =
        is_tiny ? 1
                : (unsigned)gc_min(gc_usable_cpus(), config->threads ? config->threads : MOST_CPU_THREADS);
    if (preference != GC_USE_AUTO)
        (void)EXPLAIN(report, "asked for with %s", preference == GC_USE_KERNEL ? "--kernel" : "--backend");
    else if (!consider_gpu(pipeline, cpus, report, error))
        return false;

    const size_t default_threads = gc_runs_on_gpu(pipeline->backend->kernel) ? gc_gpu_threads(cpus) : cpus;
    pipeline->chunk_size = config->chunk_size ? config->chunk_size : default_chunk_size(pipeline);
    pipeline->threads = gc_min(config->threads ? config->threads : default_threads,
                               gc_bytes_left(pipeline->input) / pipeline->chunk_size / 2 + 1);
    report->kernel = pipeline->backend->kernel;
    report->threads = pipeline->threads;
    return true;
}
