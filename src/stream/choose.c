#include "stream/choose.h"

#include "base/bits.h"
#include "base/host.h"
#include "cpu/cpu.h"

#include <fcntl.h>
#include <stdio.h>

// Fitted to H100 hosts; see docs/performance.md. What varies the most is measured on each run instead: how
// fast one core reads, and how fast it evaluates the predicate.
static const double gpu_startup_seconds = 0.27, gpu_seconds_per_instruction = 0.7e-12, bus_rate = 42e9;
// Memory gives out at this many cores' worth of reading; sooner for the GPU, whose chunks outgrow the caches.
static const double most_cpu_readers = 13, most_gpu_readers = 5, gpu_reader_efficiency = 0.75;

enum {
    MOST_CPU_THREADS = 32,
    MOST_GPU_THREADS = 16,
    LEAST_FOR_GPU = 32 << 20,
    READ_AHEAD = 64 << 20,
};

// Even one core needs two threads: one reads while the other waits for the device.
size_t gc_gpu_threads(unsigned cpus) {
    return gc_min(cpus + 1, MOST_GPU_THREADS);
}

// In seconds a byte, for one core.
typedef struct {
    double read, evaluate;
} costs;

static double expected_on_cpu(costs cost, double bytes, unsigned cpus) {
    return bytes * (cost.read / fmin(cpus, most_cpu_readers) + cost.evaluate / cpus);
}

static double expected_on_gpu(costs cost, double bytes, unsigned cpus, const gc_task *task) {
    const double read = cost.read / fmin(cpus * gpu_reader_efficiency, most_gpu_readers),
                 evaluate = gpu_seconds_per_instruction * task->program->length / (double)task->element_size;
    return gpu_startup_seconds + bytes * fmax(fmax(read, 1 / bus_rate), evaluate);
}

// Times a back end on a few pieces of the input. The first warms the caches.
static bool time_samples(const gc_pipeline *pipeline, gc_backend *backend, costs *cost, gc_error *error) {
    enum { SAMPLES = 4 };
    const gc_task *task = &pipeline->task;
    const size_t size = task->element_size;
    const size_t count = gc_max(gc_min(GC_CPU_CHUNK / size, (4 << 20) / task->program->length), 1);
    const uint64_t stride = (pipeline->totals.total_bytes / size - count - 1) / SAMPLES * size;
    gc_buffer sample = {0};
    gc_result result = {0};
    gc_executor *lane = backend->open_lane(backend, task, error);
    bool ok = lane && gc_buffer_reset(&sample, (count + 1) * size, error);
    *cost = (costs){INFINITY, INFINITY};
    for (uint64_t k = 0; ok && k < SAMPLES; k++) {
        const gc_batch batch = {.elements = sample.data + size, .count = count, .first_index = 1};
        const double start = gc_seconds();
        ok = gc_reader_read_at(&pipeline->input->source, sample.data, sample.size,
                               pipeline->input->start + k * stride, error);
        const double middle = gc_seconds();
        ok = ok && backend->run(lane, &batch, &result, error);
        cost->evaluate = fmin(cost->evaluate, (gc_seconds() - middle) / (double)(count * size));
        cost->read = fmin(cost->read, (middle - start) / (double)sample.size);
    }
    if (lane) backend->close_lane(lane);
    gc_release_result(&result);
    gc_buffer_release(&sample);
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

// A card that starts may yet be full, or unable to pin memory. That must show while the CPU can take over.
static gc_backend *start_working_gpu(const gc_pipeline *pipeline, gc_report *report, gc_error *error) {
    gc_backend *gpu = start_gpu(pipeline, GC_FUSED, report, error);
    if (!gpu || time_samples(pipeline, gpu, &(costs){0}, error)) return gpu;
    gpu->close(gpu);
    return NULL;
}

#define EXPLAIN(report, ...) (snprintf((report)->reason, sizeof(report)->reason, __VA_ARGS__), true)

// The pipeline has the CPU back end already, and keeps it unless the GPU should finish first.
static bool consider_gpu(gc_pipeline *pipeline, unsigned cpus, gc_report *report, gc_error *error) {
    if (!gc_kernel_is_built(GC_FUSED)) return EXPLAIN(report, "this build has no GPU kernels");
    const double bytes = fmin((double)pipeline->totals.total_bytes,
                              (double)pipeline->limit * (double)pipeline->task.element_size);
    if (bytes < LEAST_FOR_GPU) return EXPLAIN(report, "the input is too small to pay for starting a GPU");
    if (pipeline->input->format == GC_FORMAT_TEXT)
        return EXPLAIN(report, "parsing text takes the time, and the CPU does that");
    if (!pipeline->input->source.is_seekable)
        return EXPLAIN(report, "a stream's size is unknown, and a pipe is slower than the CPU");
    if (pipeline->max_count != GC_UNLIMITED)
        return EXPLAIN(report, "--max-count may end the run before a GPU could start");

    costs cost;
    if (!time_samples(pipeline, pipeline->backend, &cost, error)) return false;
    const double on_cpu = expected_on_cpu(cost, bytes, cpus),
                 on_gpu = expected_on_gpu(cost, bytes, cpus, &pipeline->task);
    gc_error gpu_error = {0};
    gc_backend *gpu = on_gpu < on_cpu ? start_working_gpu(pipeline, report, &gpu_error) : NULL;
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

// Each byte of text may become a record and a span. Full chunks make larger writes, which are faster, but
// keep two threads within 32 MiB only if the records are small and the text is merely copied out.
static size_t cpu_text_chunk_size(const gc_pipeline *pipeline) {
    const gc_output *output = pipeline->outputs[GC_MAIN_OUTPUT];
    const bool is_copied = output && output->has_values && output->format == GC_FORMAT_TEXT &&
                           !pipeline->outputs[GC_REJECTS_OUTPUT] && !pipeline->mask;
    return is_copied && pipeline->task.element_size <= sizeof(double) ? GC_CPU_CHUNK : GC_CPU_CHUNK / 2;
}

// Indices and text can be many times the size of their elements.
static size_t default_chunk_size(const gc_pipeline *pipeline) {
    const bool on_gpu = gc_runs_on_gpu(pipeline->backend->kernel);
    if (pipeline->input->format == GC_FORMAT_TEXT)
        return on_gpu ? GC_GPU_CHUNK : cpu_text_chunk_size(pipeline);
    const size_t full = on_gpu ? GC_GPU_CHUNK : GC_CPU_CHUNK;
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
        is_tiny ? 1 : (unsigned)gc_min(gc_host_cpus(), config->threads ? config->threads : MOST_CPU_THREADS);
    if (preference != GC_USE_AUTO)
        (void)EXPLAIN(report, "asked for with %s", preference == GC_USE_KERNEL ? "--kernel" : "--backend");
    else if (!consider_gpu(pipeline, cpus, report, error))
        return false;

    const size_t default_threads = gc_runs_on_gpu(pipeline->backend->kernel) ? gc_gpu_threads(cpus) : cpus;
    pipeline->chunk_size = config->chunk_size ? config->chunk_size : default_chunk_size(pipeline);
    pipeline->threads = gc_min(config->threads ? config->threads : default_threads,
                               gc_input_bytes_left(pipeline->input) / pipeline->chunk_size / 2 + 1);
    report->kernel = pipeline->backend->kernel;
    report->threads = pipeline->threads;
    return true;
}
