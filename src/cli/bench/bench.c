// Chooses the cases and the kernels of a benchmark, and runs them.
#include "cli/bench/bench.h"

#include "backends/gpu/shared.h"
#include "base/bits.h"
#include "base/host.h"
#include "cli/bench/timing.h"
#include "pred/compile.h"
#include "run/choose.h"

#include <stdio.h>

// The host holds the input, the expected output, a kernel's output and the flags.
enum { HOST_COPIES = 5, DEVICE_COPIES = 3, DEFAULT_MOST = 256 << 20 };

typedef struct {
    gc_bench *bench;
    const gc_config *config;
    gc_workload work;
    const gc_gpu *gpu; // entered

    size_t planned_cases;
} runner;

static bool is_wanted(const gc_config *config, gc_kernel kernel) {
    if (config->preference == GC_USE_KERNEL) return kernel == config->kernel;
    return config->preference == GC_USE_AUTO ||
           (config->preference == GC_USE_GPU) == gc_kernel_is_on_gpu(kernel);
}

static void announce(const runner *s, uint64_t bytes, size_t step, const char *what) {
    char text[80];
    snprintf(text, sizeof text, "%s on %zu bytes", what, (size_t)bytes);
    const double done = (double)s->bench->case_count + (double)step / (GC_KERNELS + 1);
    if (s->bench->on_step) s->bench->on_step(s->bench->context, done / (double)s->planned_cases, text);
}

static gc_bench_row *add_row(gc_bench_case *c, gc_kernel kernel, gc_route route, size_t threads) {
    c->rows[c->row_count] = (gc_bench_row){.kernel = kernel, .route = route, .threads = threads};
    return &c->rows[c->row_count++];
}

static bool time_cpu(const runner *s, gc_bench_case *c, gc_kernel kernel, gc_error *error) {
    const size_t chunk_size = s->config->chunk_size ? s->config->chunk_size : GC_CPU_CHUNK;
    const size_t threads = gc_min(s->bench->cpus, gc_divide_up(c->bytes, chunk_size));
    const bool is_best =
        kernel == (s->config->preference == GC_USE_KERNEL ? s->config->kernel : gc_kernel_best_on_cpu());
    gc_backend *backend = gc_kernel_open(kernel, error);
    if (!backend) return false;
    const bool ok =
        gc_time_from_host(&s->work, backend, chunk_size, add_row(c, kernel, GC_IN_MEMORY, 1), error) &&
        (!is_best || threads == 1 ||
         gc_time_from_host(&s->work, backend, chunk_size, add_row(c, kernel, GC_IN_MEMORY, threads), error));
    backend->close(backend);
    return ok;
}

static bool time_gpu(const runner *s, gc_bench_case *c, gc_kernel kernel, gc_error *error) {
    const size_t chunk_size = s->config->chunk_size ? s->config->chunk_size : GC_GPU_CHUNK;
    const size_t threads = gc_min(gc_gpu_threads(s->bench->cpus), gc_divide_up(c->bytes, chunk_size));
    gc_backend *backend = gc_kernel_open(kernel, error);
    if (!backend) return false;
    // Rows for `fused` would be those of the three steps again.
    if (!backend->prepare(backend, &s->work.plan.task, &s->bench->no_single_pass)) {
        backend->close(backend);
        return true;
    }
    gc_bench_row *on_device = add_row(c, kernel, GC_KERNEL_ONLY, 1),
                 *with_transfer = add_row(c, kernel, GC_WITH_TRANSFER, threads);
    const bool ok = gc_time_on_device(&s->work, s->gpu, on_device, &with_transfer->copy_seconds, error) &&
                    gc_time_from_host(&s->work, backend, chunk_size, with_transfer, error);
    backend->close(backend);
    return ok;
}

static bool run_case(runner *s, gc_error *error) {
    gc_workload *work = &s->work;
    gc_bench_case *c = &s->bench->cases[s->bench->case_count];
    if (!gc_find_expected(work, error)) return false;
    *c = (gc_bench_case){gc_workload_bytes(work), work->count, work->expected.size / work->element_size,
                         .row_count = 0};
    for (gc_kernel kernel = 0; kernel < GC_KERNELS; kernel++) {
        const bool can_run = gc_kernel_is_on_gpu(kernel) ? s->gpu && !*s->bench->no_gpu
                                                         : gc_kernel_runs_on_this_cpu(kernel) ||
                                                               s->config->preference == GC_USE_KERNEL;
        if (kernel != GC_SCALAR && !(can_run && is_wanted(s->config, kernel))) continue;
        announce(s, c->bytes, kernel + 1, gc_kernel_name(kernel));
        if (!(gc_kernel_is_on_gpu(kernel) ? time_gpu : time_cpu)(s, c, kernel, error)) return false;
    }
    s->bench->case_count++;
    return true;
}

// Lowers *most_bytes to what the device has room for. Having no GPU is an error only if one was asked for.
static bool start_gpu(runner *s, uint64_t *most_bytes, gc_error *error) {
    gc_bench *bench = s->bench;
    gc_error absence = {0};
    const double start = gc_seconds();
    if (is_wanted(s->config, GC_FUSED) || is_wanted(s->config, GC_BLELLOCH))
        s->gpu = gc_shared_gpu(0, s->config->preference == GC_USE_AUTO ? &absence : error);
    if (s->gpu && !gc_gpu_enter(s->gpu, error)) s->gpu = NULL;
    if (!s->gpu) {
        const char *why = absence.code == GC_OK ? "not asked for" : absence.message;
        snprintf(bench->no_gpu, sizeof bench->no_gpu, "%.300s", why);
        return error->code == GC_OK;
    }
    bench->startup_seconds = gc_seconds() - start;
    memcpy(bench->gpu, s->gpu->name, sizeof bench->gpu);

    size_t free_bytes, total_bytes;
    if (!GC_CALL(&s->gpu->driver, error, cuMemGetInfo, &free_bytes, &total_bytes)) return false;
    s->work.elements.allocator = &s->gpu->pinned;
    *most_bytes = gc_min(*most_bytes, free_bytes / DEVICE_COPIES);
    return true;
}

// A predicate that no GPU may run is timed without one, unless one was asked for.
static bool check_suits_gpu(runner *s, gc_error *error) {
    gc_error why_not = {0};
    if (!s->gpu || gc_program_check_for_gpu(&s->work.plan.task.program, &why_not)) return true;
    if (s->config->preference != GC_USE_AUTO) return gc_error_pass_on(error, &why_not);
    s->bench->gpu[0] = '\0';
    snprintf(s->bench->no_gpu, sizeof s->bench->no_gpu, "%.300s", why_not.message);
    return true;
}

static bool run_generated(runner *s, const gc_bench_sizes *asked, uint64_t most_bytes, gc_error *error) {
    // The reference evaluator's time goes by elements, so narrow ones get fewer bytes.
    const uint64_t largest = gc_min(gc_min(most_bytes, DEFAULT_MOST), s->work.element_size << 25);
    const gc_bench_sizes usual = {{largest >> 12, largest >> 6, largest}, 3},
                         *sizes = asked->count ? asked : &usual;
    s->planned_cases = sizes->count;
    for (size_t k = 0; k < sizes->count; k++)
        if (sizes->bytes[k] > most_bytes)
            return gc_fail(
                error, GC_NO_MEMORY,
                "--bench: %zu bytes would not fit in the memory that is free; give sizes up to %zuM",
                (size_t)sizes->bytes[k], (size_t)(most_bytes >> 20));
    for (size_t k = 0; k < sizes->count; k++) {
        announce(s, sizes->bytes[k], 0, "the reference");
        if (!gc_generate_workload(&s->work, sizes->bytes[k], error) || !run_case(s, error)) return false;
    }
    return true;
}

bool gc_bench_run(const gc_config *config, const gc_bench_sizes *sizes, gc_bench *bench, gc_error *error) {
    static const char *const about_half = "> 0";
    const bool is_generated = !config->input.path;
    bench->config = *config;
    if (is_generated && !config->input.type) bench->config.input.type = "f32";
    if (is_generated && !config->predicates.count)
        bench->config.predicates = (gc_predicates){.texts = &about_half, .count = 1, .is_implied = true};
    bench->cpus = config->threads ? (unsigned)config->threads : gc_host_cpus();
    gc_host_cpu_model(bench->cpu, sizeof bench->cpu);

    runner s = {.bench = bench, .config = &bench->config, .planned_cases = 1};
    uint64_t most_bytes = gc_host_free_memory() / HOST_COPIES;
    const bool ok =
        start_gpu(&s, &most_bytes, error) &&
        gc_open_workload(&s.work, s.config,
                         config->input.limit == GC_UNLIMITED ? gc_min(most_bytes, DEFAULT_MOST) : most_bytes,
                         &bench->is_part_of_file, error) &&
        check_suits_gpu(&s, error) &&
        (is_generated ? run_generated(&s, sizes, most_bytes, error) : run_case(&s, error));
    gc_release_workload(&s.work);
    if (s.gpu) gc_gpu_leave(s.gpu);
    return ok;
}
