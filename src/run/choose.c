#include "run/choose.h"

#include "base/bits.h"
#include "base/host.h"
#include "base/number.h"
#include "io/file.h"
#include "pred/compile.h"

// Fitted to H100 hosts; see docs/performance.md. What varies the most is measured on each run instead: how
// fast one core reads, and how fast it evaluates the predicate.
static const double gpu_startup_seconds = 0.27, gpu_seconds_per_instruction = 0.7e-12, bus_rate = 42e9;
static const double compile_seconds = 0.25, compile_seconds_per_instruction = 0.5e-3, compiled_speedup = 6;
// Memory bandwidth is used up by this many reading cores; by fewer for the GPU, whose chunks outgrow the
// caches.
static const double most_cpu_readers = 13, most_gpu_readers = 5, gpu_reader_efficiency = 0.75;
static const double least_bytes_for_gpu = 32 << 20;

enum {
    MOST_CPU_THREADS = 32,
    MOST_GPU_THREADS = 16,
    SAMPLES = 4,
    READ_AHEAD = 64 << 20,
};

// Even one core needs two threads: one reads while the other waits for the device.
size_t gc_gpu_threads(unsigned cpus) {
    return gc_min(cpus + 1, MOST_GPU_THREADS);
}

static bool asks_for_gpu(const gc_config *config) {
    return config->preference == GC_USE_GPU ||
           (config->preference == GC_USE_KERNEL && gc_kernel_is_on_gpu(config->kernel));
}

bool gc_may_choose_gpu(const gc_config *config, const gc_input *input) {
    return asks_for_gpu(config) ||
           (config->preference == GC_USE_AUTO && (double)input->reader.source->size >= least_bytes_for_gpu);
}

size_t gc_most_threads(const gc_config *config, gc_resources *resources) {
    if (config->threads) return config->threads;
    const unsigned cpus = (unsigned)gc_min(gc_resources_cpus(resources), MOST_CPU_THREADS);
    return asks_for_gpu(config) ? gc_gpu_threads(cpus) : cpus;
}

// In seconds a byte, for one core.
typedef struct {
    double read, evaluate;
} costs;

static double expected_on_cpu(costs cost, double bytes, unsigned cpus) {
    return bytes * (cost.read / fmin(cpus, most_cpu_readers) + cost.evaluate / cpus);
}

// While the interpreter keeps up with reading and the bus, compiling would only add its own time.
static double expected_on_gpu(costs cost, double bytes, unsigned cpus, const gc_task *task,
                              gc_kernel *kernel) {
    const double read = cost.read / fmin(cpus * gpu_reader_efficiency, most_gpu_readers);
    const double streamed = bytes * fmax(read, 1 / bus_rate);
    const double interpreted =
        bytes * gpu_seconds_per_instruction * task->program.length / (double)task->row_sizes[0];
    // The driver takes longer over a longer program, which also runs more slowly.
    const double compiled = fmax(streamed, interpreted / compiled_speedup) + compile_seconds +
                            compile_seconds_per_instruction * task->program.length;
    const bool compiling_pays = compiled < interpreted;
    *kernel = compiling_pays || !gc_kernel_needs_compiling(task) ? GC_FUSED : GC_BLELLOCH;
    return gpu_startup_seconds + (compiling_pays ? compiled : fmax(streamed, interpreted));
}

// Times a back end on a few pieces of the input. The first warms the caches.
static bool time_samples(const gc_pipeline *pipeline, gc_backend *backend, size_t samples, costs *cost,
                         gc_error *error) {
    const gc_task *task = pipeline->task;
    const size_t size = pipeline->input->element_size;
    const size_t count =
        gc_max(gc_min(GC_CPU_CHUNK / gc_task_element_size(task), (4 << 20) / task->program.length), 1);
    const uint64_t stride = (pipeline->totals.total_bytes / size - count - 1) / samples * size;
    // Any bytes will do for the companions, so the sample serves as them too. The outputs follow it.
    const size_t sample_bytes = (count + 1) * gc_task_element_size(task);
    size_t bytes = sample_bytes;
    for (size_t k = 0; k < task->output_count; k++)
        bytes += count * gc_output_item_size(task, k);
    gc_buffer memory = {0};
    gc_executor *executor = backend->open_executor(backend, task, error);
    bool ok = executor && gc_buffer_reserve(&memory, bytes, error);
    gc_output_buffer outputs[task->output_count + 1];
    gc_column columns[task->column_count];
    if (ok) memset(memory.data, 0, sample_bytes);
    for (size_t k = 0; ok && k < task->column_count; k++)
        columns[k] =
            (gc_column){memory.data + task->row_sizes[k], (ptrdiff_t)task->row_sizes[k], memory.data};
    for (size_t k = 0, at = sample_bytes; ok && k < task->output_count;
         at += count * gc_output_item_size(task, k++))
        outputs[k] = (gc_output_buffer){memory.data + at, count};

    *cost = (costs){INFINITY, INFINITY};
    for (uint64_t k = 0; ok && k < samples; k++) {
        const gc_batch batch = {columns, outputs, count, .first_index = 1, .has_previous = true};
        const double start = gc_seconds();
        ok = gc_reader_read_at(&pipeline->input->reader, memory.data, (count + 1) * size,
                               pipeline->input->start + k * stride, error);
        const double middle = gc_seconds();
        ok = ok && executor->run(executor, &batch, &(size_t){0}, error);
        cost->evaluate = fmin(cost->evaluate, (gc_seconds() - middle) / (double)(count * size));
        cost->read = fmin(cost->read, (middle - start) / (double)((count + 1) * size));
    }
    if (executor) executor->close(executor);
    gc_buffer_release(&memory);
    return ok;
}

// The disk can work while the driver starts.
static gc_backend *start_gpu(gc_resources *resources, const gc_pipeline *pipeline, gc_kernel kernel,
                             gc_run_stats *stats, gc_error *error) {
    if (!gc_program_check_for_gpu(&pipeline->task->program, error)) return NULL;
    const double start = gc_seconds();
    gc_file_prefetch(pipeline->input->reader.source, pipeline->input->start, READ_AHEAD);
    gc_backend *backend = gc_resources_backend(resources, kernel, error);
    stats->is_single_pass =
        backend && kernel == GC_FUSED && backend->prepare(backend, pipeline->task, &stats->gpu_error);
    stats->startup_seconds = gc_seconds() - start;
    return backend;
}

// A card that starts may yet be full, or unable to pin memory. That must show while the CPU can take over.
static gc_backend *start_working_gpu(gc_resources *resources, const gc_pipeline *pipeline, gc_kernel kernel,
                                     gc_run_stats *stats, gc_error *error) {
    gc_backend *gpu = start_gpu(resources, pipeline, kernel, stats, error);
    return gpu && time_samples(pipeline, gpu, 1, &(costs){0}, error) ? gpu : NULL;
}

// GC_REASON_ESTIMATE if nothing rules the GPU out.
static gc_reason reason_against_gpu(const gc_pipeline *pipeline, double bytes) {
    if (!gc_kernel_is_built(GC_FUSED)) return GC_REASON_NO_GPU_KERNELS;
    if (!gc_program_check_for_gpu(&pipeline->task->program, &(gc_error){0})) return GC_REASON_LIBM;
    if (bytes < least_bytes_for_gpu) return GC_REASON_SMALL_INPUT;
    if (!gc_input_is_packed(pipeline->input)) return GC_REASON_PARSING;
    if (!gc_reader_is_seekable(&pipeline->input->reader)) return GC_REASON_STREAM;
    return pipeline->max_count != GC_UNLIMITED ? GC_REASON_MAX_COUNT : GC_REASON_ESTIMATE;
}

// The pipeline has the CPU back end already, and keeps it unless the GPU should finish first.
static bool consider_gpu(gc_resources *resources, gc_pipeline *pipeline, unsigned cpus, gc_run_stats *stats,
                         gc_error *error) {
    const double bytes = fmin((double)pipeline->totals.total_bytes,
                              (double)pipeline->limit * (double)pipeline->input->element_size);
    stats->reason = reason_against_gpu(pipeline, bytes);
    if (stats->reason != GC_REASON_ESTIMATE) return true;

    costs cost;
    if (!time_samples(pipeline, pipeline->backend, SAMPLES, &cost, error)) return false;
    stats->estimate.cpus = cpus;
    stats->estimate.cpu_seconds = expected_on_cpu(cost, bytes, cpus);
    gc_kernel kernel;
    stats->estimate.gpu_seconds = expected_on_gpu(cost, bytes, cpus, pipeline->task, &kernel);
    if (stats->estimate.gpu_seconds >= stats->estimate.cpu_seconds) return true;

    gc_error failure = {0};
    gc_backend *gpu = start_working_gpu(resources, pipeline, kernel, stats, &failure);
    if (!gpu) {
        stats->gpu_error = failure;
        stats->reason = GC_REASON_GPU_FAILED;
        return true;
    }
    pipeline->backend = gpu;
    stats->kernel = kernel;
    return true;
}

// Each byte of text may become a record and a span. Full chunks make larger writes, which are faster, but
// keep two threads within 32 MiB only if the records are small and the text is merely copied out.
static size_t cpu_text_chunk_size(const gc_pipeline *pipeline) {
    const gc_output *output = pipeline->destination_count == 1 ? pipeline->destinations->output : NULL;
    const bool is_copied = output && gc_output_has_whole_elements(output) && gc_output_is_text(output) &&
                           !pipeline->companion_count;
    return is_copied && pipeline->input->element_size <= sizeof(double) ? GC_CPU_CHUNK : GC_CPU_CHUNK / 2;
}

// Indices and text can be many times the size of their elements.
static size_t default_chunk_size(const gc_pipeline *pipeline, bool on_gpu) {
    if (gc_input_is_text(pipeline->input)) return on_gpu ? GC_GPU_CHUNK : cpu_text_chunk_size(pipeline);
    const size_t full = on_gpu ? GC_GPU_CHUNK : GC_CPU_CHUNK;
    bool expands = pipeline->writes_positions || gc_task_has_output(pipeline->task, GC_OUT_INDEX) ||
                   gc_task_has_output(pipeline->task, GC_OUT_SCAN);
    for (size_t which = 0; which < pipeline->destination_count; which++)
        expands |= gc_output_is_text(pipeline->destinations[which].output) &&
                   !gc_input_is_text(pipeline->destinations[which].output->input);
    return expands ? full / 8 * gc_min(gc_input_stored_size(pipeline->input), 8) : full;
}

// Generous, except for rows that are longer than a chunk.
static uint64_t bytes_per_slot(const gc_pipeline *pipeline) {
    const gc_input *input = pipeline->input;
    const bool is_text = gc_input_is_text(input);
    const uint64_t bytes = gc_max(gc_pipeline_claim_size(pipeline), input->element_size);
    // As text, a value takes two bytes at least, and gets a record and a span.
    const uint64_t elements =
        bytes / (is_text ? 2 * gc_max(input->element_size / 16, 1) : gc_input_stored_size(input));
    uint64_t per_element = gc_task_element_size(pipeline->task) + (is_text ? sizeof(uint64_t) : 0);
    for (size_t k = 0; k < pipeline->task->output_count; k++)
        per_element += gc_output_item_size(pipeline->task, k);
    for (size_t which = 0; which < pipeline->destination_count; which++) {
        const gc_output *output = pipeline->destinations[which].output;
        if (gc_output_needs_flags(output))
            per_element += output->projection ? output->layout->size : sizeof(double);
        if (gc_output_is_text(output) && (!is_text || !output->has_values))
            per_element += gc_element_items(output->layout) * GC_MAX_FORMATTED;
    }
    return gc_max(bytes + !gc_input_is_packed(input) * bytes + elements * per_element,
                  2 * pipeline->chunk_size);
}

// As many of its threads as a limit on the address space has room for.
static size_t affordable_threads(const gc_pipeline *pipeline) {
    if (pipeline->threads == 1) return 1;
    // Half is left for buffers that are growing, and for long rows.
    const uint64_t per_worker = GC_STACK_SIZE + GC_SLOTS_PER_WORKER * bytes_per_slot(pipeline);
    return gc_max(gc_min(pipeline->threads, gc_host_free_address_space() / 2 / per_worker), 1);
}

static gc_kernel kernel_to_start(const gc_config *config, const gc_pipeline *pipeline) {
    if (config->preference == GC_USE_KERNEL) return config->kernel;
    if (config->preference != GC_USE_GPU) return gc_kernel_best_on_cpu();
    // A stream may be short, so nothing is compiled for it.
    const uint64_t bytes = pipeline->totals.total_bytes == GC_UNLIMITED ? 0 : pipeline->totals.total_bytes;
    gc_kernel kernel;
    expected_on_gpu((costs){0}, (double)bytes, 1, pipeline->task, &kernel);
    return kernel;
}

bool gc_choose_backend(const gc_config *config, gc_resources *resources, gc_pipeline *pipeline,
                       gc_run_stats *stats, gc_error *error) {
    const gc_preference preference = config->preference;
    const gc_kernel kernel = kernel_to_start(config, pipeline);
    pipeline->backend = gc_kernel_is_on_gpu(kernel) ? start_gpu(resources, pipeline, kernel, stats, error)
                                                    : gc_resources_backend(resources, kernel, error);
    if (!pipeline->backend) return false;
    if (preference == GC_USE_KERNEL && kernel == GC_FUSED && !stats->is_single_pass)
        gc_warn(config->warnings, "the fused kernel takes three steps, not one: %s",
                stats->gpu_error.message);

    // A lone chunk needs no threads, and so no look at the machine.
    const bool is_tiny = !pipeline->companion_count && (gc_min(pipeline->input->reader.source->size,
                                                               pipeline->totals.total_bytes) <= 4096 ||
                                                        pipeline->input->reader.has_ended);
    const unsigned cpus = is_tiny ? 1
                                  : (unsigned)gc_min(gc_resources_cpus(resources),
                                                     config->threads ? config->threads : MOST_CPU_THREADS);
    stats->kernel = kernel;
    if (preference == GC_USE_AUTO && !consider_gpu(resources, pipeline, cpus, stats, error)) return false;

    const bool on_gpu = gc_kernel_is_on_gpu(stats->kernel);
    const size_t default_threads = on_gpu ? gc_gpu_threads(cpus) : cpus;
    pipeline->chunk_size = config->chunk_size ? config->chunk_size : default_chunk_size(pipeline, on_gpu);
    pipeline->threads =
        gc_min(config->threads ? config->threads : default_threads,
               gc_input_bytes_left(pipeline->input) / gc_pipeline_claim_size(pipeline) / 2 + 1);
    stats->threads = pipeline->threads = affordable_threads(pipeline);
    return true;
}
