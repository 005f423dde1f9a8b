#include "cli/stats.h"

#include "base/bits.h"
#include "cli/display.h"

#include <inttypes.h>

static void print_reason(const gc_config *config, const gc_run_stats *stats) {
    switch (stats->reason) {
    case GC_REASON_ASKED_FOR:
        fprintf(stderr, "asked for with %s\n",
                config->preference == GC_USE_KERNEL ? "--kernel" : "--backend");
        break;
    case GC_REASON_NO_GPU_KERNELS: fputs("this build has no GPU kernels\n", stderr); break;
    case GC_REASON_LIBM: fputs("the predicate has a function that runs only on the CPU\n", stderr); break;
    case GC_REASON_SMALL_INPUT: fputs("the input is too small to pay for starting a GPU\n", stderr); break;
    case GC_REASON_PARSING:
        fputs("parsing text or computing fields takes the time, and the CPU does that\n", stderr);
        break;
    case GC_REASON_STREAM:
        fputs("a stream's size is unknown, and a pipe is slower than the CPU\n", stderr);
        break;
    case GC_REASON_MAX_COUNT: fputs("--max-count may end the run before a GPU could start\n", stderr); break;
    case GC_REASON_GPU_FAILED:
        fprintf(stderr, "a GPU should be faster, but %s\n", stats->gpu_error.message);
        break;
    case GC_REASON_ESTIMATE:
        fprintf(stderr, "expected %.2f s on %u CPU%s and %.2f s on a GPU\n", stats->estimate.cpu_seconds,
                stats->estimate.cpus, stats->estimate.cpus == 1 ? "" : "s", stats->estimate.gpu_seconds);
        break;
    }
}

void gc_print_stats(const gc_config *config, const gc_run_stats *stats) {
    const gc_totals *totals = &stats->totals;
    const double seconds = stats->seconds - stats->startup_seconds;
    fprintf(stderr, "read    %" PRIu64 " elements, %s\n", totals->elements,
            gc_show_bytes((double)totals->bytes).text);
    fprintf(stderr, "kept    %" PRIu64 " (%.1f%%)\n", totals->kept,
            100.0 * (double)totals->kept / (double)gc_max(totals->elements, 1));
    fprintf(stderr, "kernel  %s%s on %zu thread%s: ", gc_kernel_name(stats->kernel),
            stats->kernel == GC_FUSED && !stats->is_single_pass ? " (in three steps)" : "", stats->threads,
            stats->threads == 1 ? "" : "s");
    print_reason(config, stats);
    fprintf(stderr, "time    %s, %.2f GB/s", gc_show_seconds(seconds).text,
            (double)totals->bytes / seconds / 1e9);
    if (stats->startup_seconds > 0)
        fprintf(stderr, ", after %s %s the GPU", gc_show_seconds(stats->startup_seconds).text,
                gc_kernel_is_on_gpu(stats->kernel) ? "to start" : "spent trying");
    fputc('\n', stderr);
}
