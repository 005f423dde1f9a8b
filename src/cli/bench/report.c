#include "cli/bench/report.h"

#include "cli/display.h"
#include "cli/json.h"

#include <inttypes.h>

static const char *const stage_names[GC_STAGES] = {"predicate", "prescan", "scatter"};

static double gigabytes_per_second(const gc_bench_case *c, const gc_bench_row *row) {
    return (double)c->bytes / row->time.median / 1e9;
}

static double copy_share(const gc_bench_row *row) {
    return row->copy_seconds / row->time.median;
}

static double speedup(const gc_bench_case *c, const gc_bench_row *row) {
    return c->rows[0].time.median / row->time.median;
}

static const gc_bench_row *fastest(const gc_bench_case *c, gc_route route) {
    const gc_bench_row *best = NULL;
    for (const gc_bench_row *row = c->rows; row < c->rows + c->row_count; row++)
        if (row->route == route && (!best || row->time.median < best->time.median)) best = row;
    return best;
}

typedef struct {
    char text[256];
} sentence;

// Judged on the largest size, whose rates are the nearest to those of a long run.
static sentence advise(const gc_bench *bench) {
    const gc_bench_case *c = bench->cases;
    for (size_t k = 1; k < bench->case_count; k++)
        if (bench->cases[k].bytes > c->bytes) c = &bench->cases[k];
    const gc_bench_row *cpu = fastest(c, GC_IN_MEMORY), *gpu = fastest(c, GC_WITH_TRANSFER);
    const char *cpu_name = gc_kernel_name(cpu->kernel);
    sentence advice;
    if (!gpu)
        snprintf(advice.text, sizeof advice.text, "Use the CPU (%s) at any size.", cpu_name);
    else if (gpu->time.median >= cpu->time.median)
        snprintf(advice.text, sizeof advice.text,
                 "Use the CPU (%s) at any size: it is done before the data could cross to the GPU and back.",
                 cpu_name);
    else
        snprintf(
            advice.text, sizeof advice.text,
            "Use the CPU (%s) below about %s, and from there the GPU (%s), which has then paid for its "
            "start.",
            cpu_name,
            gc_show_bytes((double)c->bytes * bench->startup_seconds / (cpu->time.median - gpu->time.median))
                .text,
            gc_kernel_name(gpu->kernel));
    return advice;
}

static void print_row(FILE *out, const gc_bench_case *c, const gc_bench_row *row, double best_speedup) {
    char where[32];
    snprintf(where, sizeof where, "%zu thread%s", row->threads, row->threads == 1 ? "" : "s");
    fprintf(out, "  %-9s%-14s%9s %5.0f%% %8.1f %7.0f%% %7.1fx", gc_kernel_name(row->kernel),
            row->route == GC_KERNEL_ONLY     ? "kernel only"
            : row->route == GC_WITH_TRANSFER ? "with transfer"
                                             : where,
            gc_show_seconds(row->time.median).text, 100 * row->time.spread / row->time.median,
            gigabytes_per_second(c, row), 100 * copy_share(row), speedup(c, row));
    if (best_speedup > 0) {
        fputc(' ', out);
        gc_draw_bar(out, speedup(c, row) / best_speedup, 12);
    }
    fputc('\n', out);
    for (size_t k = 0; row->stages[0] > 0 && k < GC_STAGES; k++)
        fprintf(out, "  %-11s%-12s%9s\n", "", stage_names[k], gc_show_seconds(row->stages[k]).text);
}

void gc_print_bench_table(FILE *out, const gc_bench *bench, bool with_bars) {
    const gc_config *config = &bench->config;
    fprintf(out, "CPU   %s, %u in use\n", bench->cpu, bench->cpus);
    if (bench->gpu[0])
        fprintf(out, "GPU   %s; its driver starts in %s\n", bench->gpu,
                gc_show_seconds(bench->startup_seconds).text);
    else
        fprintf(out, "GPU   none (%s)\n", bench->no_gpu);
    if (bench->no_single_pass.code != GC_OK)
        fprintf(out, "      fused is left out: %s\n", bench->no_single_pass.message);
    fprintf(out, "Data  %s%s",
            bench->is_part_of_file ? "the start of "
            : config->input.path   ? ""
                                   : "random ",
            gc_show_string(config->input.path ? config->input.path : config->input.type).text);
    for (size_t k = 0; k < config->predicates.count; k++)
        fprintf(out, "%s '%s'",
                k                ? " and"
                : config->invert ? ", dropping"
                                 : ", keeping",
                gc_show_string(config->predicates.texts[k]).text);
    fputs("; every output below matched the reference\n", out);

    for (const gc_bench_case *c = bench->cases; c < bench->cases + bench->case_count; c++) {
        fprintf(out, "\n%s: %" PRIu64 " elements, %" PRIu64 " kept\n", gc_show_bytes((double)c->bytes).text,
                c->elements, c->kept);
        fprintf(out, "  %-23s%9s %6s %8s %8s %8s\n", "kernel", "median", "spread", "GB/s", "of copy",
                "vs plain");
        double best_speedup = 0;
        for (size_t k = 0; with_bars && k < c->row_count; k++)
            best_speedup = fmax(best_speedup, speedup(c, &c->rows[k]));
        for (size_t k = 0; k < c->row_count; k++)
            print_row(out, c, &c->rows[k], best_speedup);
    }
    fprintf(out, "\n%s\n", advise(bench).text);
}

static void print_json_row(FILE *out, const gc_bench_case *c, const gc_bench_row *row) {
    static const char *const routes[] = {
        [GC_IN_MEMORY] = "memory", [GC_KERNEL_ONLY] = "device", [GC_WITH_TRANSFER] = "transfer"};
    fprintf(out,
            "      {\"kernel\": \"%s\", \"route\": \"%s\", \"threads\": %zu, \"median_seconds\": %.4g, "
            "\"spread_seconds\": %.4g, "
            "\"gb_per_second\": %.4g, \"copy_share\": %.4g, \"speedup\": %.4g",
            gc_kernel_name(row->kernel), routes[row->route], row->threads, row->time.median, row->time.spread,
            gigabytes_per_second(c, row), copy_share(row), speedup(c, row));
    for (size_t k = 0; row->stages[0] > 0 && k < GC_STAGES; k++)
        fprintf(out, ", \"%s_seconds\": %.4g", stage_names[k], row->stages[k]);
    fputs(row + 1 < c->rows + c->row_count ? "},\n" : "}\n", out);
}

void gc_print_bench_json(FILE *out, const gc_bench *bench) {
    const gc_config *config = &bench->config;
    gc_print_json_string(out, "{\n  \"version\": ", GC_VERSION_TEXT);
    gc_print_json_string(out, ",\n  \"cpu\": ", bench->cpu);
    fprintf(out, ",\n  \"cpus\": %u", bench->cpus);
    gc_print_json_string(out, ",\n  \"gpu\": ", bench->gpu[0] ? bench->gpu : NULL);
    fputs(",\n  \"gpu_startup_seconds\": ", out);
    if (bench->gpu[0])
        fprintf(out, "%.4g", bench->startup_seconds);
    else
        fputs("null", out);
    gc_print_json_string(out, ",\n  \"file\": ", config->input.path);
    gc_print_json_string(out, ",\n  \"type\": ", config->input.type);
    fputs(",\n  \"predicates\": [", out);
    for (size_t k = 0; k < config->predicates.count; k++)
        gc_print_json_string(out, k ? ", " : "", config->predicates.texts[k]);
    fprintf(out, "],\n  \"invert\": %s,\n  \"sizes\": [\n", config->invert ? "true" : "false");
    for (const gc_bench_case *c = bench->cases; c < bench->cases + bench->case_count; c++) {
        fprintf(out,
                "    {\"bytes\": %" PRIu64 ", \"elements\": %" PRIu64 ", \"kept\": %" PRIu64
                ", \"rows\": [\n",
                c->bytes, c->elements, c->kept);
        for (size_t k = 0; k < c->row_count; k++)
            print_json_row(out, c, &c->rows[k]);
        fputs(c + 1 < bench->cases + bench->case_count ? "    ]},\n" : "    ]}\n", out);
    }
    gc_print_json_string(out, "  ],\n  \"advice\": ", advise(bench).text);
    fputs("\n}\n", out);
}
